/* ranks: 4 */
/* mca: osc_rdma_locking_mode=two_level */
/* mca: osc_rdma_locking_mode=on_demand */
/* Two readers each hold one target and then need the other, while a writer waits for each. Strict
 * first-come order would deadlock. The readers must get in, and the writers only after them. */
#include "support.h"

/* Long enough for the writers to be waiting. */
static const double settle_seconds = 0.03;

static void check_unwritten(const window *w, int target, int round)
{
    int seen = -1;
    MPI_Get(&seen, 1, MPI_INT, target, w->at[target], 1, MPI_INT, w->win);
    MPI_Win_flush(target, w->win);
    CHECK(seen, round);
}

static void read_crosswise(const window *w, int first, int second)
{
    acquire(MPI_LOCK_SHARED, first, w->win);
    MPI_Barrier(w->comm);
    linger(settle_seconds);
    MPI_Win_lock(MPI_LOCK_SHARED, second, 0, w->win);
    check_unwritten(w, second, 0);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, 3 - w->rank, 0, NULL, 0, MPI_BYTE, 3 - w->rank, 0, w->comm,
                 MPI_STATUS_IGNORE);
    check_unwritten(w, first, 0);
    MPI_Win_unlock(first, w->win);
    MPI_Win_unlock(second, w->win);
}

/* Rank 0 keeps its epoch open until rank 3, which comes after the writers, has had one too. */
static void read_with_lock_all(const window *w)
{
    if (0 == w->rank) {
        MPI_Win_lock_all(0, w->win);
        check_unwritten(w, 0, 1);
        check_unwritten(w, 1, 1);
        MPI_Barrier(w->comm);
        await_rank(3);
        MPI_Win_unlock_all(w->win);
        return;
    }
    MPI_Barrier(w->comm);
    linger(settle_seconds);
    MPI_Win_lock_all(0, w->win);
    check_unwritten(w, 0, 1);
    MPI_Win_unlock_all(w->win);
    signal_rank(0);
}

static void write_value(const window *w, int target, int value)
{
    MPI_Barrier(w->comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    MPI_Put(&value, 1, MPI_INT, target, w->at[target], 1, MPI_INT, w->win);
    MPI_Win_unlock(target, w->win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        for (int round = 0; round < 2; round++) {
            if (1 == w.rank || 2 == w.rank) {
                write_value(&w, w.rank - 1, round + 1);
            } else if (0 == round) {
                read_crosswise(&w, w.rank % 2, 1 - w.rank % 2);
            } else {
                read_with_lock_all(&w);
            }
            local_begin(&w);
            CHECK(*(int *) w.base, w.rank < 2 ? round + 1 : 0);
            local_end(&w);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
