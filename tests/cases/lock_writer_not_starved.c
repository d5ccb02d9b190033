/* ranks: 4 */
/* An exclusive lock is granted although other ranks keep taking the shared lock.
 * This is a quality goal: the standard does not promise fairness. */
#include "check.h"

enum { PATIENCE_SECONDS = 3 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        int one = 1, seen = 0;
        if (w.rank < 2)
            MPI_Barrier(w.comm); /* both readers now hold the lock */
        if (w.rank == 1) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
            MPI_Put(&one, 1, MPI_INT, 0, w.at[0], 1, MPI_INT, w.win);
            MPI_Win_unlock(0, w.win);
        } else if (w.rank > 1) {
            double give_up = MPI_Wtime() + PATIENCE_SECONDS;
            for (int round = 0; !seen && MPI_Wtime() < give_up; round++) {
                MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w.win);
                MPI_Get(&seen, 1, MPI_INT, 0, w.at[0], 1, MPI_INT, w.win);
                MPI_Win_flush(0, w.win);
                if (round == 0)
                    MPI_Barrier(w.comm);
                MPI_Win_unlock(0, w.win);
            }
            CHECK(seen, 1);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
