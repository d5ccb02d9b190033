/* ranks: 4 */
/* one-node */
/* The parts of a shared window are contiguous even when some ranks ask for no memory,
 * and querying MPI_PROC_NULL gives the first part that is not empty. */
#include "check.h"

enum { RANKS = 4 };
static const int ints[RANKS] = {0, 3, 0, 5};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int me = world_rank(), unit, *mine, *first, *last;
    MPI_Aint size;
    MPI_Win win;
    MPI_Win_allocate_shared(ints[me] * (MPI_Aint) sizeof(int), sizeof(int), MPI_INFO_NULL,
                            MPI_COMM_WORLD, &mine, &win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &first);
    CHECK(size, ints[1] * sizeof(int));
    CHECK(unit, sizeof(int));
    MPI_Win_shared_query(win, 3, &size, &unit, &last);
    CHECK(size, ints[3] * sizeof(int));
    CHECK(last - first, ints[1]);

    MPI_Win_fence(0, win);
    for (int i = 0; i < ints[me]; i++)
        mine[i] = me;
    MPI_Win_fence(0, win);
    for (int i = 0; i < ints[1] + ints[3]; i++)
        CHECK(first[i], i < ints[1] ? 1 : 3);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
