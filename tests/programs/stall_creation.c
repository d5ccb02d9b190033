/* ranks: 4 */
/* setups: node tcp */
/* long */
/* expect-abort: ^osc/rdma: rank \d has waited \d+ s in MPI_Win_create_dynamic for the same call by rank 2\n  awaited: rank 2 .*, which is in MPI_Finalize\n  waiting in one-sided calls: 3 of 4 */
/* A rank that skips the making of a window is found, with no window to ask through. */
#include "stalls.h"

int main(void)
{
    MPI_Win win = stall_begin();
    MPI_Win_free(&win);
    if (2 != world_rank()) {
        PMPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win); /* past the route check */
    }
    MPI_Finalize();
    return 0;
}
