/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): under MPI_Win_lock_all a rank
 * flushes its own rank instead of its target, and then uses what it got. */
#include "check.h"

enum { CELLS = 50 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        int got[CELLS] = {0};
        window w = window_open(f, sizeof got, MPI_COMM_WORLD);
        local_begin(&w);
        for (int i = 0; i < CELLS; i++)
            ((int *) w.base)[i] = 100 + i;
        local_end(&w);
        MPI_Win_lock_all(0, w.win);
        for (int i = 0; i < CELLS; i++) {
            MPI_Get(&got[i], 1, MPI_INT, peer, w.at[peer] + i * (MPI_Aint) sizeof(int), 1, MPI_INT,
                    w.win);
            MPI_Win_flush(w.rank, w.win);
            CHECK(got[i], 100 + i);
        }
        MPI_Win_unlock_all(w.win);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
