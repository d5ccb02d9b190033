/* ranks: 2 */
/* All ranks but the first silence themselves by closing descriptor 1, and go on printing. What they
 * print goes nowhere: no descriptor that a window keeps may take its place. A quality goal. */
#include "check.h"
#include <unistd.h>

enum { STEPS = 200, CELLS = 64, LINES = 400 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (world_rank() != 0)
        close(STDOUT_FILENO);
    window w = window_open(CREATE, CELLS * sizeof(long), MPI_COMM_WORLD);
    int peer = 1 - w.rank;
    for (long step = 1; step <= STEPS; step++) {
        long out[CELLS];
        for (int i = 0; i < CELLS; i++)
            out[i] = step * 1000 + i;
        MPI_Win_fence(0, w.win);
        if (w.rank == 0)
            usleep(5000);
        MPI_Put(out, CELLS, MPI_LONG, peer, 0, CELLS, MPI_LONG, w.win);
        MPI_Win_fence(0, w.win);
        for (int i = 0; i < CELLS; i++)
            CHECK(((long *) w.base)[i], out[i]);
        for (int line = 0; line < LINES && w.rank != 0; line++) {
            printf("step %ld, row %d: the halo has been exchanged\n", step, line);
            fflush(stdout);
        }
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
