/* ranks: 4 */
/* long */
/* Rank 0 polls a flag on rank 2 by MPI_Rget_accumulate and MPI_Wait, while rank 2 computes. Rank 1
 * sets the flag once it has exchanged a message with rank 0, which the polling must let happen. */
#include "support.h"
#include <time.h>

enum { POLLER = 0, SETTER = 1, HOME = 2, PATIENCE = 4 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        int token = 0, flag = 0;
        const int one = 1;
        MPI_Request receive, poll;
        MPI_Win_lock_all(0, w.win);
        if (w.rank == POLLER)
            MPI_Irecv(&token, 1, MPI_INT, SETTER, 0, w.comm, &receive);
        MPI_Barrier(w.comm);
        const double began = seconds();
        if (w.rank == POLLER) {
            while (!flag) {
                MPI_Rget_accumulate(NULL, 0, MPI_INT, &flag, 1, MPI_INT, HOME, w.at[HOME], 1,
                                    MPI_INT, MPI_NO_OP, w.win, &poll);
                MPI_Wait(&poll, MPI_STATUS_IGNORE);
            }
            MPI_Wait(&receive, MPI_STATUS_IGNORE);
        } else if (w.rank == SETTER) {
            nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
            MPI_Ssend(&one, 1, MPI_INT, POLLER, 0, w.comm);
            CHECK(seconds() - began < PATIENCE - 1, 1);
            MPI_Accumulate(&one, 1, MPI_INT, HOME, w.at[HOME], 1, MPI_INT, MPI_REPLACE, w.win);
            MPI_Win_flush(HOME, w.win);
        } else if (w.rank == HOME) {
            while (seconds() - began < PATIENCE)
                nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        }
        MPI_Win_unlock_all(w.win);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
