#include "model/churn.h"

enum { SPARES = 1024, SPARE_BYTES = 16, LARGEST_BATCH = 500 };

static char spares[SPARES][SPARE_BYTES];
static bool is_attached[SPARES];

static void toggle(const model_t *model, int index)
{
    if (is_attached[index]) {
        MPI_Win_detach(model->win, spares[index]);
    } else {
        MPI_Win_attach(model->win, spares[index], 1 + index % SPARE_BYTES); /* some adjoin */
    }
    is_attached[index] = !is_attached[index];
}

static void toggle_some(const model_t *model, int thread, int count, random_t *random)
{
    const int share = SPARES / model->threads;
    while (count-- > 0) {
        toggle(model, thread * share + random_below(random, share));
    }
}

void churn(model_t *model, int thread, random_t *random)
{
    toggle_some(model, thread, model->churns ? random_size(random, LARGEST_BATCH) : 0, random);
}

void churn_until_all_arrive(model_t *model, random_t *random)
{
    if (!model->churns) {
        MPI_Barrier(model->comm);
        return;
    }
    /* The number of turns depends on timing, and must not change what `random` gives later. */
    random_t turns = random_from(random_bits(random), 0);
    const int batch = one_in(&turns, 2) ? LARGEST_BATCH : random_size(&turns, LARGEST_BATCH);
    MPI_Request barrier;
    MPI_Ibarrier(model->comm, &barrier);
    for (int done = 0; !done;) {
        toggle_some(model, 0, batch, &turns);
        MPI_Test(&barrier, &done, MPI_STATUS_IGNORE);
    }
}

void churn_end(model_t *model)
{
    for (int i = 0; i < SPARES; i++) {
        if (is_attached[i]) {
            toggle(model, i);
        }
    }
}
