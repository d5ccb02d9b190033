/* ranks: 2 */
/* setups: node message sim-ugni */
/* mca: mpi_yield_when_idle=0 */
/* lenient */
/* Each thread is granted a target's lock although another of its process keeps taking it, as one
 * does that polls. As in lock_writer_among_writers.c, the others hardly run while it is free. */
#include "processor.h"

#include <pthread.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 10, TARGET = 1, ADDERS = 3 };

typedef struct {
    const window *w;
    int lock_type;
    pthread_t thread;
} adder_t;

static void *add(void *argument)
{
    const adder_t *adder = argument;
    const window *w = adder->w;
    const int one = 1;
    MPI_Win_lock(adder->lock_type, TARGET, 0, w->win);
    MPI_Accumulate(&one, 1, MPI_INT, TARGET, w->at[TARGET], 1, MPI_INT, MPI_SUM, w->win);
    MPI_Win_unlock(TARGET, w->win);
    return NULL;
}

static void poll_until_all_have_added(const window *w)
{
    const double give_up = MPI_Wtime() + PATIENCE_SECONDS;
    adder_t adders[ADDERS];
    int added = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    for (int i = 0; i < ADDERS; i++) {
        adders[i] = (adder_t){.w = w, .lock_type = i % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE};
        CHECK(pthread_create(&adders[i].thread, NULL, add, &adders[i]), 0);
    }
    while (added < ADDERS && MPI_Wtime() < give_up) {
        usleep(1000);
        MPI_Win_unlock(TARGET, w->win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
        MPI_Get(&added, 1, MPI_INT, TARGET, w->at[TARGET], 1, MPI_INT, w->win);
        MPI_Win_flush(TARGET, w->win);
    }
    MPI_Win_unlock(TARGET, w->win);
    CHECK(added, ADDERS);
    for (int i = 0; i < ADDERS; i++) {
        CHECK(pthread_join(adders[i].thread, NULL), 0);
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
    share_one_processor(MPI_COMM_SELF);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        if (w.rank != TARGET) {
            poll_until_all_have_added(&w);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
