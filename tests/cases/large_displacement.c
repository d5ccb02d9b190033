/* ranks: 2 */
/* Displacements beyond 2 GiB and 4 GiB reach the right bytes. Only a few pages are touched. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const MPI_Aint ints = ((MPI_Aint) 1 << 30) + 1024, bytes = ints * (MPI_Aint) sizeof(int);
    const MPI_Aint spots[] = {1023, ((MPI_Aint) 1 << 29) + 1, ints - 1};
    const int values[] = {1, 2, 3};
    int me = world_rank(), *mine = check_allocated(malloc((size_t) bytes));
    MPI_Win win;
    for (int i = 0; i < 3; i++)
        mine[spots[i]] = 10 * me;
    MPI_Win_create(mine, bytes, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 3; i++)
        MPI_Accumulate(&values[i], 1, MPI_INT, 1 - me, spots[i], 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 3; i++)
        CHECK(mine[spots[i]], 10 * me + values[i]);
    MPI_Win_free(&win);
    free(mine);
    MPI_Finalize();
    return 0;
}
