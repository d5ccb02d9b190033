/* ranks: 2 */
/* setups: tcp */
/* Forty windows each serve one burst of scattered gets, in turn. Once idle, they hold no memory for
 * it: the heap is about as large as after the first. Needs two hosts. A quality goal. */
#include "resources.h"

enum { WINDOWS = 40, CELLS = 100000 };

int main(int argc, char **argv)
{
    static int got[CELLS];
    window w[WINDOWS];
    long after_first = 0;
    MPI_Init(&argc, &argv);
    for (int k = 0; k < WINDOWS; k++)
        w[k] = window_open(CREATE, CELLS * sizeof(int), MPI_COMM_WORLD);
    for (int k = 0; k < WINDOWS; k++) {
        if (world_rank() == 0) {
            memset(got, 1, sizeof got);
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w[k].win);
            for (int i = 0; i < CELLS; i++)
                MPI_Get(&got[i * 7 % CELLS], 1, MPI_INT, 1, i * sizeof(int), 1, MPI_INT, w[k].win);
            MPI_Win_unlock(1, w[k].win);
            CHECK(got[CELLS - 1], 0);
        }
        MPI_Barrier(MPI_COMM_WORLD);
        if (k == 0)
            after_first = heap_bytes() / MIB;
    }
    long growth = heap_bytes() / MIB - after_first;
    CHECK(growth > 32 ? growth : 0, 0);
    for (int k = 0; k < WINDOWS; k++)
        window_close(&w[k]);
    MPI_Finalize();
    return 0;
}
