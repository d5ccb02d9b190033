/* ranks: 4 */
/* cyclic */
/* MPI_Win_lock_all keeps loads from a neighbour's memory out of its exclusive epoch, also when the
 * pointer is first asked for inside the epoch. */
#include "check.h"
#include <time.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    window w = window_open(ALLOCATE, sizeof(int), MPI_COMM_WORLD);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    if (w.rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
        *(volatile int *) w.base = 1;
    }
    MPI_Barrier(w.comm);
    if (w.rank == 0) {
        nanosleep(&(struct timespec){.tv_nsec = 500000000}, NULL);
        *(volatile int *) w.base = 2;
        MPI_Win_unlock(0, w.win);
    } else if (w.rank == 2) {
        MPI_Aint size = 0;
        int unit;
        volatile int *theirs;
        MPI_Win_lock_all(0, w.win);
        if (MPI_Win_shared_query(w.win, 0, &size, &unit, &theirs) == MPI_SUCCESS && size > 0) {
            MPI_Win_sync(w.win);
            CHECK(*theirs, 2);
        }
        MPI_Win_unlock_all(w.win);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
