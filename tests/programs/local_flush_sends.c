/* ranks: 2 */
/* setups: node message tcp */
/* What a local flush has completed arrives although the origin makes no further MPI call. MPI does
 * not promise this, but ARMCI's tests, among others, rely on it. */
#include "support.h"

enum { ASLEEP_SECONDS = 2 };

int main(void)
{
    const int value = 7;
    MPI_Init(NULL, NULL);
    window w = window_open(CREATE, sizeof(int), MPI_COMM_WORLD);
    MPI_Win_lock_all(0, w.win);
    MPI_Barrier(w.comm);
    /* The ranks share a machine, and so a clock. */
    double woke = 0, arrived = 0;
    if (0 == w.rank) {
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, w.win);
        MPI_Win_flush_local(1, w.win);
        nanosleep(&(struct timespec){.tv_sec = ASLEEP_SECONDS}, NULL);
        woke = seconds();
    } else {
        while (value != *(volatile int *) w.base) {
            MPI_Win_sync(w.win);
        }
        arrived = seconds();
    }
    MPI_Win_unlock_all(w.win);
    MPI_Bcast(&woke, 1, MPI_DOUBLE, 0, w.comm);
    CHECK_AT_MOST(arrived, woke);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
