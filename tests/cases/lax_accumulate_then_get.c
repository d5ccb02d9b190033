/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): under an exclusive lock a rank
 * adds to a counter and gets it, with no flush between. The get sees the addition. */
#include "check.h"

enum { ROUNDS = 30, OWNER = 1 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * sizeof(int), MPI_COMM_WORLD);
        for (int round = 1, one = 1, seen[2]; round <= ROUNDS && w.rank != OWNER; round++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, w.win);
            for (int i = 0; i < 2; i++) {
                MPI_Aint at = w.at[OWNER] + i * (MPI_Aint) sizeof(int);
                MPI_Accumulate(&one, 1, MPI_INT, OWNER, at, 1, MPI_INT, MPI_SUM, w.win);
                MPI_Get(&seen[i], 1, MPI_INT, OWNER, at, 1, MPI_INT, w.win);
            }
            MPI_Win_unlock(OWNER, w.win);
            CHECK(seen[0], round);
            CHECK(seen[1], round);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
