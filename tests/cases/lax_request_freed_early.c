/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): the request of each
 * MPI_Raccumulate and MPI_Rget_accumulate is freed at once, and the unlock completes the
 * operations. */
#include "check.h"

enum { CELLS = 20 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        int out[CELLS], in[CELLS];
        window w = window_open(f, sizeof out, MPI_COMM_WORLD);
        if (w.rank == 0) {
            MPI_Request request;
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
            for (int i = 0; i < CELLS; i++) {
                out[i] = 30 + i;
                MPI_Raccumulate(&out[i], 1, MPI_INT, 1, w.at[1] + i * (MPI_Aint) sizeof(int), 1,
                                MPI_INT, MPI_SUM, w.win, &request);
                MPI_Request_free(&request);
            }
            MPI_Rget_accumulate(NULL, 0, MPI_INT, in, CELLS, MPI_INT, 1, w.at[1], CELLS, MPI_INT,
                                MPI_NO_OP, w.win, &request);
            MPI_Request_free(&request);
            MPI_Win_unlock(1, w.win);
            for (int i = 0; i < CELLS; i++)
                CHECK(in[i], 30 + i);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
