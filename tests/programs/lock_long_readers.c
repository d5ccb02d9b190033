/* ranks: 4 */
/* mca: osc_rdma_locking_mode=two_level */
/* mca: osc_rdma_locking_mode=on_demand */
/* A writer gets its lock although three readers hold theirs for long and overlap, so that the lock
 * is never free by chance. The readers lock one target, and then all. */
#include "support.h"

enum { TARGET = 0, WRITER = 3, READERS = 3, PATIENCE_SECONDS = 10 };
static const double hold_seconds = 0.03;

static void read_until(const window *w, int wanted, bool all)
{
    int seen = 0;
    const double give_up = seconds() + PATIENCE_SECONDS;
    linger(hold_seconds * w->rank / READERS);
    for (int round = 0; seen != wanted && seconds() < give_up; round++) {
        if (all) {
            MPI_Win_lock_all(0, w->win);
        } else {
            MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
        }
        MPI_Get(&seen, 1, MPI_INT, TARGET, w->at[TARGET], 1, MPI_INT, w->win);
        MPI_Win_flush(TARGET, w->win);
        if (0 == round) {
            signal_rank(WRITER);
        }
        linger(seen == wanted ? 0 : hold_seconds);
        if (all) {
            MPI_Win_unlock_all(w->win);
        } else {
            MPI_Win_unlock(TARGET, w->win);
        }
    }
    CHECK(seen, wanted);
}

static void write_value(const window *w, int value)
{
    for (int reader = 0; reader < READERS; reader++) {
        await_rank(reader);
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    MPI_Put(&value, 1, MPI_INT, TARGET, w->at[TARGET], 1, MPI_INT, w->win);
    MPI_Win_unlock(TARGET, w->win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        for (int value = 1; value <= 2; value++) {
            if (WRITER == w.rank) {
                write_value(&w, value);
            } else {
                read_until(&w, value, 2 == value);
            }
            MPI_Barrier(w.comm);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
