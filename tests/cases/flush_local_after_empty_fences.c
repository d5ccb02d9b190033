/* ranks: 2 */
/* long */
/* If a small put and a local flush need nothing from a computing target on a new window, they need
 * nothing from it after many empty fences either. This is a quality goal. */
#include "check.h"
#include <unistd.h>

enum { FENCES = 40, AWAY_SECONDS = 2 };

static int waits_for_target(int fences)
{
    window w = window_open(CREATE, sizeof(int), MPI_COMM_WORLD);
    int value = 3, waited = 0;
    for (int i = 1; i <= fences; i++)
        MPI_Win_fence(i == fences ? MPI_MODE_NOSUCCEED : 0, w.win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w.win);
    MPI_Barrier(w.comm);
    if (w.rank == 1) {
        sleep(AWAY_SECONDS);
    } else {
        usleep(200000);
        double start = MPI_Wtime();
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, w.win);
        MPI_Win_flush_local(1, w.win);
        waited = MPI_Wtime() - start > AWAY_SECONDS / 2.0;
    }
    MPI_Win_unlock_all(w.win);
    local_begin(&w);
    CHECK(*(int *) w.base, w.rank == 1 ? value : 0);
    local_end(&w);
    window_close(&w);
    return waited;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int waits_when_new = waits_for_target(0), waits_after_fences = waits_for_target(FENCES);
    CHECK(waits_after_fences && !waits_when_new, 0);
    MPI_Finalize();
    return 0;
}
