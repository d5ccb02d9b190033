/* ranks: 2 */
/* long */
/* One put of more than 2 GiB arrives whole. It needs a little over 2 GiB of memory,
 * since most of the source is never written. */
#include "check.h"

enum { N = (1 << 28) + 4096, STEP = 1 << 20 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int me = world_rank();
    int64_t *data = check_allocated(calloc(N, sizeof *data));
    MPI_Win win;
    for (int i = N - 1; me == 0 && i >= 0; i -= STEP)
        data[i] = i;
    MPI_Win_create(data, me == 1 ? N * (MPI_Aint) sizeof *data : 0, 1, MPI_INFO_NULL,
                   MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (me == 0)
        MPI_Put(data, N, MPI_INT64_T, 1, 0, N, MPI_INT64_T, win);
    MPI_Win_fence(0, win);
    for (int i = N - 1; i >= 0; i -= STEP)
        CHECK(data[i], i);
    MPI_Win_free(&win);
    free(data);
    MPI_Finalize();
    return 0;
}
