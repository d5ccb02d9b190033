/* ranks: 6 */
/* setups: node message sim-full */
/* long */
/* expect-abort: ^osc/rdma: rank 0 has waited \d+ s in MPI_Win_wait on "stuck" for the MPI_Win_complete of rank 2\n  awaited: rank 2 .*outside MPI\n  awaited: rank 4 .*outside MPI\n  also: rank 5 .* in MPI_Win_start .* for the MPI_Win_post of rank 0.*\n  waiting */
/* Of four origins that are outside MPI, only the two that have not completed are named. */
#include "stalls.h"

int main(void)
{
    MPI_Win win = stall_begin();
    MPI_Group all, origins, target = group_of_rank(0);
    const int rank = world_rank();
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 4, (int[]){1, 2, 3, 4}, &origins);
    if (0 == rank) {
        MPI_Win_post(origins, 0, win);
        MPI_Win_wait(win);
        return 0;
    }
    MPI_Win_start(target, 0, win);
    if (1 == rank % 2) {
        MPI_Win_complete(win);
    }
    stay_away();
}
