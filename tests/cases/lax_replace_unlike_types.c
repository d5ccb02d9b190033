/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): an accumulate with MPI_REPLACE
 * sends bytes into a target of ints, as a put would. */
#include "check.h"

enum { CELLS = 6 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), out[CELLS] = {3, -1, 4, -1, 5, 900000};
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof out, MPI_COMM_WORLD);
        MPI_Win_fence(0, w.win);
        MPI_Accumulate(out, sizeof out, MPI_BYTE, peer, w.at[peer], CELLS, MPI_INT, MPI_REPLACE,
                       w.win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
        for (int i = 0; i < CELLS; i++)
            CHECK(((int *) w.base)[i], out[i]);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
