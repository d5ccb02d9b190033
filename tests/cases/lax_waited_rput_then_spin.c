/* ranks: 2 */
/* Not promised by the standard, but right on stock's osc/rdma: MPI_Rput or MPI_Raccumulate is
 * waited for, and the origin then makes no MPI call until the target has seen the value. The answer
 * comes through a file in a shared /tmp, so that no send, flush or progress can push the value out.
 */
#include "check.h"

#include <unistd.h>

enum { ROUNDS = 20, PATIENCE_MS = 5000 };

static int appears(const char *path)
{
    for (int ms = 0; ms < PATIENCE_MS; ms++) {
        if (unlink(path) == 0)
            return 1;
        usleep(1000);
    }
    return 0;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    char answer[64];
    snprintf(answer, sizeof answer, "/tmp/waited_rput.%d.%.0f", (int) getpid(), MPI_Wtime() * 1e9);
    MPI_Bcast(answer, sizeof answer, MPI_CHAR, 0, MPI_COMM_WORLD);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, w.win);
        for (int round = 1; round <= ROUNDS; round++) {
            MPI_Barrier(w.comm);
            if (w.rank == 0) {
                MPI_Request request;
                if (round % 2)
                    MPI_Rput(&round, 1, MPI_INT, 1, w.at[1], 1, MPI_INT, w.win, &request);
                else
                    MPI_Raccumulate(&round, 1, MPI_INT, 1, w.at[1], 1, MPI_INT, MPI_REPLACE, w.win,
                                    &request);
                MPI_Wait(&request, MPI_STATUS_IGNORE);
                int target_saw_it = appears(answer);
                CHECK(target_saw_it, 1);
            } else {
                for (int any; *(volatile int *) w.base != round; MPI_Win_sync(w.win))
                    MPI_Iprobe(0, 0, w.comm, &any, MPI_STATUS_IGNORE);
                fclose(fopen(answer, "w"));
            }
        }
        MPI_Win_unlock_all(w.win);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
