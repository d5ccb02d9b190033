/* ranks: 4 */
/* A shared window far larger than the machine fails on every rank with an error code, not with a
 * signal, and a smaller one can be made afterwards. This is a quality goal. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, *mine;
    MPI_Comm node;
    MPI_Win win;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
    MPI_Aint huge = rank == 0 ? (MPI_Aint) 1 << 45 : 0;
    CHECK(MPI_Win_allocate_shared(huge, 1, MPI_INFO_NULL, node, &mine, &win) != MPI_SUCCESS, 1);
    CHECK(MPI_Win_allocate_shared(sizeof(int), 1, MPI_INFO_NULL, node, &mine, &win), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    *mine = 20 + rank;
    MPI_Win_fence(0, win);
    CHECK(mine[-rank], 20);
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
