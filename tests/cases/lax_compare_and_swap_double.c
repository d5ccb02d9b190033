/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP): MPI_Compare_and_swap on MPI_DOUBLE swaps if the
 * bits are equal, and not otherwise. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(double), MPI_COMM_WORLD);
        double zero = 0, first = 2.5, second = 7.25, was[2] = {-1, -1};
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Compare_and_swap(&first, &zero, &was[0], MPI_DOUBLE, peer, w.at[peer], w.win);
        MPI_Compare_and_swap(&second, &zero, &was[1], MPI_DOUBLE, peer, w.at[peer], w.win);
        MPI_Win_unlock(peer, w.win);
        CHECK(was[0], 0);
        CHECK(was[1], first);
        local_begin(&w);
        CHECK(*(double *) w.base, first);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
