/* ranks: 4 */
/* mca: osc_rdma_locking_mode=two_level */
/* mca: osc_rdma_locking_mode=on_demand */
/* Writers exclude each other and all readers, whether those lock one target or all. On two hosts
 * the contenders for each lock are its owner, a rank on its node and two remote ranks. */
#include "random.h"
#include "support.h"

enum { RANKS = 4, ROUNDS = 120 };

/* Raises two counters one after the other, so that only the lock keeps them equal. */
static void write_both(const window *w, int target)
{
    int value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    MPI_Get(&value, 1, MPI_INT, target, w->at[target], 1, MPI_INT, w->win);
    MPI_Win_flush(target, w->win);
    value++;
    MPI_Put(&value, 1, MPI_INT, target, w->at[target], 1, MPI_INT, w->win);
    MPI_Win_flush(target, w->win);
    linger(20e-6);
    MPI_Put(&value, 1, MPI_INT, target, w->at[target] + 4, 1, MPI_INT, w->win);
    MPI_Win_unlock(target, w->win);
}

/* A lock on the caller's own memory also guards loads and stores, with no flush. */
static void write_both_locally(const window *w)
{
    volatile int *counters = w->base;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->win);
    const int value = counters[0] + 1;
    counters[0] = value;
    linger(20e-6);
    counters[1] = value;
    MPI_Win_unlock(w->rank, w->win);
}

static void read_both(const window *w, int target, bool all)
{
    int first, second;
    if (all) {
        MPI_Win_lock_all(0, w->win);
    } else {
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
    }
    MPI_Get(&first, 1, MPI_INT, target, w->at[target], 1, MPI_INT, w->win);
    MPI_Win_flush(target, w->win);
    linger(20e-6);
    MPI_Get(&second, 1, MPI_INT, target, w->at[target] + 4, 1, MPI_INT, w->win);
    if (all) {
        MPI_Win_unlock_all(w->win);
    } else {
        MPI_Win_unlock(target, w->win);
    }
    CHECK(second, first);
}

static void readers_and_writers(window *w)
{
    random_t random = random_from(1, (uint64_t) w->rank);
    int writes[RANKS] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        const int target = round * RANKS / ROUNDS, choice = random_below(&random, 4);
        if (choice >= 2) {
            read_both(w, target, 3 == choice);
        } else if (0 == choice && target == w->rank) {
            write_both_locally(w);
        } else {
            write_both(w, target);
        }
        writes[target] += choice < 2;
    }
    MPI_Allreduce(MPI_IN_PLACE, writes, RANKS, MPI_INT, MPI_SUM, w->comm);
    local_begin(w);
    CHECK(((int *) w->base)[0], writes[w->rank]);
    CHECK(((int *) w->base)[1], writes[w->rank]);
    local_end(w);
}

/* A flush acquires a lock even with no operation, so it can guard another window's data. */
static void lock_as_mutex(const window *w)
{
    window data = window_open(w->flavor, sizeof(int), w->comm);
    MPI_Win_lock_all(0, data.win);
    for (int round = 0, value; round < ROUNDS / 4; round++) {
        acquire(MPI_LOCK_EXCLUSIVE, 0, w->win);
        MPI_Get(&value, 1, MPI_INT, 3, data.at[3], 1, MPI_INT, data.win);
        MPI_Win_flush(3, data.win);
        value++;
        MPI_Put(&value, 1, MPI_INT, 3, data.at[3], 1, MPI_INT, data.win);
        MPI_Win_flush(3, data.win);
        MPI_Win_unlock(0, w->win);
    }
    MPI_Win_unlock_all(data.win);
    local_begin(&data);
    CHECK(*(int *) data.base, 3 == data.rank ? RANKS * (ROUNDS / 4) : 0);
    local_end(&data);
    window_close(&data);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * sizeof(int), MPI_COMM_WORLD);
        readers_and_writers(&w);
        lock_as_mutex(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
