/* ranks: 4 */
/* setups: node tcp sim-full */
/* long */
/* expect-abort: deadlock, in a cycle: rank (\d) \(host \S+, process \d+\) -> rank \d \(.*?\) -> rank \d \(.*?\) -> rank \1\n */
/* expect-abort: rank 1 has waited .* for the lock on rank 2; the lock is shared by 1 */
/* expect-abort: rank 2 has waited .* for the lock on rank 3; the lock is held by rank 3 */
/* expect-abort: rank 3 has waited .* in MPI_Win_fence on "other" .* rank 1$ */
/* expect-abort: \A(?![\s\S]*awaited:) */
/* A cycle through a shared lock, an exclusive lock and a fence on another window. */
#include "stalls.h"

int main(void)
{
    MPI_Win win = stall_begin(), other;
    MPI_Comm odd_or_even;
    const int rank = world_rank();
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &odd_or_even);
    MPI_Win_create_dynamic(MPI_INFO_NULL, odd_or_even, &other);
    MPI_Win_set_name(other, "other");
    if (rank >= 2) {
        acquire(2 == rank ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, rank, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (3 == rank) {
        MPI_Win_fence(0, other);
    } else if (0 != rank) {
        acquire(MPI_LOCK_EXCLUSIVE, rank + 1, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
