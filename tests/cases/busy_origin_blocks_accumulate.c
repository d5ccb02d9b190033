/* ranks: 3 */
/* long */
/* A rank that computes with small accumulates outstanding does not hold up another rank's
 * accumulate to the same target, which is inside MPI. This is a quality goal. The window lies in
 * shared memory so that the busy rank can leave MPI just as its updates begin to arrive. */
#include "check.h"
#include <unistd.h>

enum { BUSY, OTHER, TARGET, UPDATES = 8, MILLISECOND = 1000 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = world_rank(), unit, found;
    long one = 1, *cells;
    MPI_Aint bytes = rank == TARGET ? UPDATES * sizeof one : 0, visible;
    MPI_Comm node;
    MPI_Win shared, win;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, node, &cells, &shared);
    MPI_Win_shared_query(shared, MPI_PROC_NULL, &visible, &unit, &cells);
    if (rank == TARGET)
        memset(cells, 0, (size_t) bytes);
    MPI_Win_create(cells, bytes, sizeof one, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(MPI_COMM_WORLD);

    if (rank == BUSY) {
        for (int i = 0; i < UPDATES; i++)
            MPI_Accumulate(&one, 1, MPI_LONG, TARGET, i, 1, MPI_LONG, MPI_SUM, win);
        double until = MPI_Wtime() + 1;
        while (MPI_Wtime() < until && !(visible && ((volatile long *) cells)[UPDATES - 1]))
            MPI_Iprobe(OTHER, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        usleep(4000 * MILLISECOND);
    } else if (rank == OTHER) {
        usleep(1200 * MILLISECOND);
        double start = MPI_Wtime();
        MPI_Accumulate(&one, 1, MPI_LONG, TARGET, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Win_flush(TARGET, win);
        double seconds = MPI_Wtime() - start;
        CHECK(seconds > 1.5 ? seconds : 0, 0);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    for (int i = 0; i < UPDATES && rank == TARGET; i++)
        CHECK(cells[i], i == 0 ? 2 : 1);
    MPI_Win_free(&shared);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
