/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): puts are completed only by
 * their requests, a message follows, and the target reads its memory when the message comes. */
#include "check.h"

enum { ROUNDS = 200, CELLS = 4 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, CELLS * sizeof(int), MPI_COMM_WORLD);
        MPI_Win_lock_all(0, w.win);
        for (int round = 1; round <= ROUNDS; round++) {
            if (w.rank == 0) {
                MPI_Request requests[CELLS];
                for (int i = 0; i < CELLS; i++)
                    MPI_Rput(&round, 1, MPI_INT, 1, w.at[1] + i * (MPI_Aint) sizeof(int), 1,
                             MPI_INT, w.win, &requests[i]);
                MPI_Waitall(CELLS, requests, MPI_STATUSES_IGNORE);
                MPI_Send(NULL, 0, MPI_INT, 1, 0, w.comm);
                MPI_Recv(NULL, 0, MPI_INT, 1, 0, w.comm, MPI_STATUS_IGNORE);
            } else {
                MPI_Recv(NULL, 0, MPI_INT, 0, 0, w.comm, MPI_STATUS_IGNORE);
                MPI_Win_sync(w.win);
                for (int i = 0; i < CELLS; i++)
                    CHECK(((int *) w.base)[i], round);
                MPI_Send(NULL, 0, MPI_INT, 0, 0, w.comm);
            }
        }
        MPI_Win_unlock_all(w.win);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
