/* ranks: 2 */
/* setups: node tcp sim-hosts */
/* Erroneous, but right on stock (one node): on an allocated window the opening fence is missing. A
 * barrier comes before the gets, and a fence after them. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, size, *mine, got = -1;
    MPI_Comm node;
    MPI_Win win;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, node, &mine, &win);
    *mine = 40 + rank;
    MPI_Barrier(node);
    MPI_Get(&got, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(got, 40 + (rank + 1) % size);
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
