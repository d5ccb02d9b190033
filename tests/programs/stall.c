/* ranks: 3 */
/* setups: node message tcp sim-full */
/* mca: osc_rdma_stall_seconds=1 */
/* expect-output: ^osc/rdma: rank 2 has waited \d s in MPI_Win_(lock|unlock) on "queue" for the lock on rank 0; the lock is held by rank 1; \d+ outstanding\n  awaited: rank 1 \(host \S+, process \d+\), which is inside MPI, but */
/* expect-output: also: rank 0 has waited \d s in MPI_Win_free on "queue" for a barrier signal from rank 2 */
/* expect-output: \A(?!([\s\S]*?osc/rdma: rank){2}) */
/* A lock that is held is traced to its holder, once, and the ranks go on waiting. */
#include "support.h"

int main(void)
{
    MPI_Win win;
    int *mine, value = 7, seen = 0;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    MPI_Win_set_name(win, "queue");
    if (1 == world_rank()) {
        acquire(MPI_LOCK_EXCLUSIVE, 0, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (1 == world_rank()) {
        linger(3);
        MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    } else if (2 == world_rank()) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
        CHECK(seen, value);
    }
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
