/* ranks: 4 */
/* setups: node message sim-ugni */
/* mca: mpi_yield_when_idle=0 */
/* Each rank is granted an exclusive lock although another keeps taking it, as one does that polls.
 * All share a processor and the poller gives it up only inside its epoch, so the others hardly run
 * while the lock is free. The standard promises no fairness, but MPICH's linked lists need it. */
#include "processor.h"

#include <unistd.h>

enum { PATIENCE_SECONDS = 10, POLLER = 1, ADDERS = 3 };

static void poll_until_all_have_added(const window *w)
{
    const double give_up = MPI_Wtime() + PATIENCE_SECONDS;
    int added = 0;
    for (int round = 0; added < ADDERS && MPI_Wtime() < give_up; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        MPI_Get(&added, 1, MPI_INT, 0, w->at[0], 1, MPI_INT, w->win);
        MPI_Win_flush(0, w->win);
        if (round == 0)
            MPI_Barrier(w->comm);
        usleep(1000);
        MPI_Win_unlock(0, w->win);
    }
    CHECK(added, ADDERS);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    share_one_processor(MPI_COMM_WORLD);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        const int one = 1;
        if (w.rank == POLLER) {
            poll_until_all_have_added(&w);
        } else {
            MPI_Barrier(w.comm); /* the poller now holds the lock */
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
            MPI_Accumulate(&one, 1, MPI_INT, 0, w.at[0], 1, MPI_INT, MPI_SUM, w.win);
            MPI_Win_unlock(0, w.win);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
