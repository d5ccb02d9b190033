/* ranks: 2 */
/* setups: message tcp */
/* long */
/* expect-abort: ^osc/rdma: rank 0 has waited \d+ s in MPI_Win_lock on "stuck" for an answer from rank 1; .*\n  awaited: rank 1 .*, which is outside MPI */
/* expect-abort: \A(?![\s\S]*the lock) */
/* A target that does not answer is not mistaken for a lock that is held. */
#include "stalls.h"

int main(void)
{
    MPI_Win win = stall_begin();
    if (1 == world_rank()) {
        stay_away();
    }
    linger(0.3);
    acquire(MPI_LOCK_EXCLUSIVE, 1, win);
    return 0;
}
