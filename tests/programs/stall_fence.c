/* ranks: 16 */
/* setups: node tcp sim-hosts pml-ucx */
/* long */
/* expect-abort: away: (\(.*\))\n[\s\S]*osc/rdma: rank \d+ has waited \d+ s in MPI_Win_fence on "stuck" for .* rank 11\b.*\n  awaited: rank 11 \1, which is outside MPI\n  waiting in one-sided calls: 15 of 16 */
/* expect-abort: \A(?!([\s\S]*?has waited){2}) */
/* One rank misses a fence. One finding names it, though it answers nothing. */
#include "stalls.h"

int main(void)
{
    MPI_Win win = stall_begin();
    if (11 == world_rank()) {
        stay_away();
    }
    MPI_Win_fence(0, win);
    return 0;
}
