/* ranks: 3 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): a job ends cleanly although its
 * windows are neither unlocked nor freed, and one rank still updates ranks in MPI_Finalize. */
#include "check.h"
#include <unistd.h>

enum { RANKS = 3 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    window w[FLAVORS];
    for (int f = 0; f < FLAVORS; f++) {
        w[f] = window_open(f, sizeof(long), MPI_COMM_WORLD);
        MPI_Win_lock_all(0, w[f].win);
    }
    if (world_rank() == 0) {
        usleep(300000);
        for (int f = 0; f < FLAVORS; f++)
            for (int target = 1; target < RANKS; target++)
                for (long i = 0, one = 1, before; i < 3; i++) {
                    MPI_Fetch_and_op(&one, &before, MPI_LONG, target, w[f].at[target], MPI_SUM,
                                     w[f].win);
                    MPI_Win_flush(target, w[f].win);
                    CHECK(before, i);
                }
    }
    MPI_Finalize();
    return 0;
}
