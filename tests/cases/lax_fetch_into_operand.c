/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): MPI_Fetch_and_op on a remote
 * counter is given one variable as both its operand and its result, while the owner computes. */
#include "check.h"
#include <unistd.h>

enum { ROUNDS = 10, STEP = 3, OWNER = 0 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    window w = window_open(CREATE, sizeof(long), MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w.win);
    if (w.rank == OWNER)
        usleep(200000);
    for (int round = 0; round < ROUNDS && w.rank != OWNER; round++) {
        long value = STEP;
        MPI_Fetch_and_op(&value, &value, MPI_LONG, OWNER, 0, MPI_SUM, w.win);
        MPI_Win_flush(OWNER, w.win);
        CHECK(value, round * STEP);
    }
    MPI_Win_unlock_all(w.win);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
