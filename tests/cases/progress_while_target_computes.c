/* ranks: 2 */
/* A passive-target epoch finishes while the target makes no MPI call.
 * This is a quality goal: the standard allows the epoch to wait for the target. */
#include "check.h"
#include <time.h>

enum { PATIENCE_SECONDS = 3 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * sizeof(int), MPI_COMM_WORLD);
        int *model, found, one = 1, old;
        MPI_Win_get_attr(w.win, MPI_WIN_MODEL, &model, &found);
        CHECK(found && *model == MPI_WIN_UNIFIED, 1);
        if (w.rank == 0) {
            volatile int *mine = w.base;
            MPI_Send(NULL, 0, MPI_INT, 1, 0, w.comm);
            time_t give_up = time(NULL) + PATIENCE_SECONDS;
            while (mine[1] == 0 && time(NULL) < give_up)
                continue;
            CHECK(mine[1], 1);
        } else {
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, w.comm, MPI_STATUS_IGNORE);
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
            MPI_Fetch_and_op(&one, &old, MPI_INT, 0, w.at[0], MPI_SUM, w.win);
            MPI_Win_flush(0, w.win);
            MPI_Put(&one, 1, MPI_INT, 0, w.at[0] + (MPI_Aint) sizeof(int), 1, MPI_INT, w.win);
            MPI_Win_unlock(0, w.win);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
