/* ranks: 3 */
/* setups: node sim-full */
/* long */
/* expect-abort: ^osc/rdma: rank 0 has waited \d+ s in MPI_Win_lock_all on "stuck" for .*\n  awaited: rank 2 .*, which is outside MPI\n  waiting */
/* MPI_Win_lock_all is traced to the holder of an exclusive lock, and not to that lock's target. */
#include "stalls.h"

int main(void)
{
    MPI_Win win = stall_begin();
    if (2 == world_rank()) {
        acquire(MPI_LOCK_EXCLUSIVE, 1, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (2 == world_rank()) {
        stay_away();
    } else if (0 == world_rank()) {
        MPI_Win_lock_all(0, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
