/* ranks: 4 */
/* mca: osc_rdma_locking_mode=two_level */
/* mca: osc_rdma_locking_mode=on_demand */
/* Ranks that take two exclusive locks in one order cannot deadlock, in whichever order they then
 * use them. A lock that is put off until its first use would break that. */
#include "support.h"

enum { RANKS = 4, ROUNDS = 25 };

typedef struct {
    window *w;
    int target;
} counter_t;

static void increment(counter_t counter)
{
    int value;
    const window *w = counter.w;
    MPI_Get(&value, 1, MPI_INT, counter.target, w->at[counter.target], 1, MPI_INT, w->win);
    MPI_Win_flush(counter.target, w->win);
    value++;
    MPI_Put(&value, 1, MPI_INT, counter.target, w->at[counter.target], 1, MPI_INT, w->win);
    MPI_Win_flush(counter.target, w->win);
}

static void check_and_clear(counter_t counter)
{
    local_begin(counter.w);
    if (counter.w->rank == counter.target) {
        CHECK(*(int *) counter.w->base, RANKS * ROUNDS);
        *(int *) counter.w->base = 0;
    }
    local_end(counter.w);
}

static void contend(counter_t first, counter_t second)
{
    for (int round = 0; round < ROUNDS; round++) {
        const bool reversed = (round + world_rank()) % 2;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, first.target, 0, first.w->win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, second.target, 0, second.w->win);
        increment(reversed ? second : first);
        linger(50e-6);
        increment(reversed ? first : second);
        MPI_Win_unlock(first.target, first.w->win);
        MPI_Win_unlock(second.target, second.w->win);
    }
    check_and_clear(first);
    check_and_clear(second);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window a = window_open(f, sizeof(int), MPI_COMM_WORLD);
        window b = window_open((f + 1) % FLAVORS, sizeof(int), MPI_COMM_WORLD);
        contend((counter_t){&a, 0}, (counter_t){&a, 3});
        contend((counter_t){&a, 2}, (counter_t){&b, 1});
        window_close(&a);
        window_close(&b);
    }
    MPI_Finalize();
    return 0;
}
