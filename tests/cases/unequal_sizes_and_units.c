/* ranks: 4 */
/* Ranks may expose different sizes, zero included, with different displacement units;
 * it is the target's size and unit that count. */
#include "check.h"

enum { RANKS = 4 };
static const int ints[RANKS] = {0, 3, 0, 5000}, unit[RANKS] = {1, 4, 16, 2};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int me = world_rank(), n = ints[me];
    MPI_Aint bytes = n * (MPI_Aint) sizeof(int);
    FOR_EACH_FLAVOR (f) {
        int *mine = NULL, add = 1 << me, old[RANKS];
        MPI_Win win;
        if (f == DYNAMIC)
            continue;
        if (f == ALLOCATE) {
            MPI_Win_allocate(bytes, unit[me], MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
        } else {
            mine = n ? malloc((size_t) bytes) : NULL;
            MPI_Win_create(mine, bytes, unit[me], MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        }
        for (int i = 0; i < n; i++)
            mine[i] = 0;
        MPI_Win_fence(0, win);
        for (int r = 0; r < RANKS; r++)
            if (ints[r] > 0)
                MPI_Fetch_and_op(&add, &old[r], MPI_INT, r,
                                 (ints[r] - 1) * (int) sizeof(int) / unit[r], MPI_SUM, win);
        MPI_Win_fence(0, win);
        for (int i = 0; i < n; i++)
            CHECK(mine[i], i == n - 1 ? (1 << RANKS) - 1 : 0);
        MPI_Win_free(&win);
        if (f == CREATE)
            free(mine);
    }
    MPI_Finalize();
    return 0;
}
