#include "device.h"

#include "../accelerator/device.h"
#include "resources.h"

array_t array_make(bool on_device)
{
    sim_device_allocate_fn *allocate
        = (sim_device_allocate_fn *) find_symbol(SIM_DEVICE_ALLOCATE_SYMBOL);
    sim_device_backing_fn *backing
        = (sim_device_backing_fn *) find_symbol(SIM_DEVICE_BACKING_SYMBOL);
    if (NULL == allocate || NULL == backing) {
        fprintf(stderr, "the test accelerator is not loaded\n");
        abort();
    }
    int *address = on_device ? allocate(LENGTH * sizeof(int)) : zeroed(LENGTH * sizeof(int));
    if (NULL == address) {
        abort();
    }
    return (array_t){address, on_device ? backing(address) : address};
}

/* `elements` ints, as `count` of `type`, which starts `shift` ints from the address given to MPI.
 */
typedef struct {
    int elements, block, shift, count;
    MPI_Datatype type;
} layout_t;

static layout_t layout_make(int elements, bool strided)
{
    layout_t layout = {.elements = elements, .count = elements, .type = MPI_INT};
    if (strided) {
        /* The address itself then lies before the allocation, where the device has no memory. */
        const MPI_Aint bytes = 64 * sizeof(int);
        layout = (layout_t){elements, elements < BLOCK ? 1 : BLOCK, 64, 1, MPI_DATATYPE_NULL};
        MPI_Datatype vector
            = committed_vector(elements / layout.block, layout.block, 2 * layout.block, MPI_INT);
        MPI_Type_create_hindexed_block(1, 1, &bytes, vector, &layout.type);
        MPI_Type_commit(&layout.type);
        MPI_Type_free(&vector);
    }
    return layout;
}

static void layout_free(layout_t *layout)
{
    if (layout->block > 0) {
        MPI_Type_free(&layout->type);
    }
}

/* Element i is factor * (i + 1), and the rest of the array is UNTOUCHED. */
static int value_at(const layout_t *layout, int index, int factor)
{
    const int block = layout->block;
    if (block > 0 && index / block % 2) {
        return UNTOUCHED;
    }
    const int element = block > 0 ? index / (2 * block) * block + index % block : index;
    return element < layout->elements ? factor * (element + 1) : UNTOUCHED;
}

static void array_fill(array_t array, const layout_t *layout, int factor)
{
    for (int i = 0; i < LENGTH; i++) {
        array.view[i] = value_at(layout, i, factor);
    }
}

static void array_check(array_t array, const layout_t *layout, int factor)
{
    for (int i = 0; i < LENGTH; i++) {
        CHECK(array.view[i], value_at(layout, i, factor));
    }
}

#define LOCAL(array) (array).address - local->shift, local->count, local->type
#define REMOTE t->target, t->at, remote->count, remote->type

static void transfers(const trial_t *t, const layout_t *local, const layout_t *remote)
{
    array_fill(t->origin, local, 1);
    array_fill(t->result, local, 0);
    MPI_Put(LOCAL(t->origin), REMOTE, t->win);
    MPI_Win_flush(t->target, t->win);
    MPI_Accumulate(LOCAL(t->origin), REMOTE, MPI_SUM, t->win);
    MPI_Get_accumulate(LOCAL(t->origin), LOCAL(t->result), REMOTE, MPI_SUM, t->win);
    MPI_Win_flush(t->target, t->win);
    array_check(t->result, local, 2);
    MPI_Get(LOCAL(t->result), REMOTE, t->win);
    MPI_Win_flush_local(t->target, t->win);
    array_check(t->result, local, 3);
    array_check(t->origin, local, 1);
}

/* A request alone must bring the result to the device, and release the origin buffer. */
static void requests(const trial_t *t, const layout_t *local, const layout_t *remote)
{
    MPI_Request request;
    array_fill(t->origin, local, 5);
    MPI_Rput(LOCAL(t->origin), REMOTE, t->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    array_fill(t->origin, local, 2);
    MPI_Win_flush(t->target, t->win);
    MPI_Raccumulate(LOCAL(t->origin), REMOTE, MPI_SUM, t->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    array_fill(t->origin, local, 9);
    MPI_Rget_accumulate(LOCAL(t->origin), LOCAL(t->result), REMOTE, MPI_MAX, t->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    array_check(t->result, local, 7);
    MPI_Win_flush(t->target, t->win);
    MPI_Rget(LOCAL(t->result), REMOTE, t->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    array_check(t->result, local, 9);
}

#undef LOCAL
#undef REMOTE

/* Leaves 50 in the target's first int. */
static void single_elements(const trial_t *t)
{
    const int operands[] = {20, 3, 99, 50}, compares[] = {0, 0, 22, 23};
    int *origin = t->origin.address, *result = t->result.address, *compare = t->compare.address;
    memcpy(t->origin.view, operands, sizeof operands);
    memcpy(t->compare.view, compares, sizeof compares);
    MPI_Fetch_and_op(origin, result, MPI_INT, t->target, t->at, MPI_REPLACE, t->win);
    MPI_Fetch_and_op(origin + 1, result + 1, MPI_INT, t->target, t->at, MPI_SUM, t->win);
    for (int i = 2; i < 4; i++) {
        MPI_Compare_and_swap(origin + i, compare + i, result + i, MPI_INT, t->target, t->at,
                             t->win);
    }
    MPI_Fetch_and_op(NULL, result + 4, MPI_INT, t->target, t->at, MPI_NO_OP, t->win);
    MPI_Win_flush(t->target, t->win);
    CHECK(t->result.view[1], 20);
    CHECK(t->result.view[2], 23);
    CHECK(t->result.view[3], 23);
    CHECK(t->result.view[4], 50);
}

void every_operation(const trial_t *t)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, t->target, 0, t->win);
    for (int i = 0; i < 6; i++) {
        const int elements = i % 2 ? MOST : 3;
        layout_t local = layout_make(elements, i >= 2), remote = layout_make(elements, i >= 4);
        transfers(t, &local, &remote);
        requests(t, &local, &remote);
        layout_free(&local);
        layout_free(&remote);
    }
    single_elements(t);
    MPI_Win_unlock(t->target, t->win);
}

void check_window_on_device(int flavor)
{
    enum { RANKS = 4 };
    const int rank = world_rank();
    const array_t memory = array_make(2 != rank);
    trial_t trial = {.origin = array_make(rank < 2),
                     .result = array_make(rank % 2),
                     .compare = array_make(true)};
    MPI_Aint mine = 0, at[RANKS];
    if (DYNAMIC == flavor) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &trial.win);
        MPI_Win_attach(trial.win, memory.address, LENGTH * sizeof(int));
        MPI_Get_address(memory.address, &mine);
    } else {
        MPI_Win_create(memory.address, LENGTH * sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                       &trial.win);
    }
    MPI_Allgather(&mine, 1, MPI_AINT, at, 1, MPI_AINT, MPI_COMM_WORLD);
    for (int step = 0; step < 3; step++) {
        trial.target = (rank + step) % RANKS;
        trial.at = at[trial.target];
        every_operation(&trial);
    }
    MPI_Win_free(&trial.win);
    CHECK(memory.view[0], 50);
}
