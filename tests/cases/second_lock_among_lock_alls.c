/* ranks: 6 */
/* long */
/* A writer holds the lock on rank 0 while it works, and then locks rank 1 as well. Meanwhile the
 * other ranks arrive at MPI_Win_lock_all, one after another. They can only wait for the writer, so
 * they must not keep it from its second lock. */
#include "check.h"
#include <time.h>

enum { WRITER = 0, GAP_MS = 400, WORK_MS = 4000 };

static void pause_for(int milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    window w = window_open(ALLOCATE, sizeof(int), MPI_COMM_WORLD);
    const int one = 1;
    int seen = 0;
    if (w.rank == WRITER)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
    MPI_Barrier(w.comm);
    if (w.rank == WRITER) {
        MPI_Put(&one, 1, MPI_INT, 0, w.at[0], 1, MPI_INT, w.win);
        for (const double end = MPI_Wtime() + WORK_MS / 1000.0; MPI_Wtime() < end; pause_for(1))
            MPI_Win_flush(0, w.win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w.win);
        MPI_Put(&one, 1, MPI_INT, 1, w.at[1], 1, MPI_INT, w.win);
        MPI_Win_unlock(1, w.win);
        MPI_Win_unlock(0, w.win);
    } else {
        pause_for((w.rank - 1) * GAP_MS);
        MPI_Win_lock_all(0, w.win);
        MPI_Get(&seen, 1, MPI_INT, 0, w.at[0], 1, MPI_INT, w.win);
        MPI_Win_unlock_all(w.win);
        CHECK(seen, 1);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
