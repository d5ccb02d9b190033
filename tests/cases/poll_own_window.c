/* ranks: 3 */
/* A rank that polls its own window with atomic reads and MPI_Win_flush_local
 * lets the other ranks' updates through. */
#include "check.h"

enum { RANKS = 3, PATIENCE_SECONDS = 3 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        int one = 1, seen = 0;
        MPI_Win_lock_all(0, w.win);
        MPI_Barrier(w.comm);
        if (w.rank == 0) {
            double give_up = MPI_Wtime() + PATIENCE_SECONDS;
            while (seen < RANKS - 1 && MPI_Wtime() < give_up) {
                MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, w.at[0], MPI_NO_OP, w.win);
                MPI_Win_flush_local(0, w.win);
            }
            CHECK(seen, RANKS - 1);
        } else {
            MPI_Accumulate(&one, 1, MPI_INT, 0, w.at[0], 1, MPI_INT, MPI_SUM, w.win);
        }
        MPI_Win_unlock_all(w.win);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
