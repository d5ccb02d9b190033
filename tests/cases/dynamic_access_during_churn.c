/* ranks: 2 */
/* The owner of many regions goes on attaching and detaching others, and looks for a message after
 * each batch. A get from a region that stays attached must finish while that goes on. */
#include "check.h"

enum { LIVE = 1000, BATCH = 200, STRIDE = 16, SECONDS = 10 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    window w = window_open(DYNAMIC, sizeof(int), MPI_COMM_WORLD);
    static char pool[(LIVE + BATCH) * STRIDE];
    local_begin(&w);
    *(int *) w.base = 42;
    for (int i = 0; i < LIVE && w.rank == 1; i++)
        MPI_Win_attach(w.win, pool + i * STRIDE, STRIDE / 2);
    local_end(&w);

    if (w.rank == 0) {
        int seen = 0;
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
        MPI_Get(&seen, 1, MPI_INT, 1, w.at[1], 1, MPI_INT, w.win);
        MPI_Win_unlock(1, w.win);
        CHECK(seen, 42);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, w.comm);
    } else {
        MPI_Request request;
        int get_has_finished = 0;
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, w.comm, &request);
        for (const double end = MPI_Wtime() + SECONDS; !get_has_finished && MPI_Wtime() < end;) {
            for (int i = LIVE; i < LIVE + BATCH; i++)
                MPI_Win_attach(w.win, pool + i * STRIDE, STRIDE / 2);
            for (int i = LIVE; i < LIVE + BATCH; i++)
                MPI_Win_detach(w.win, pool + i * STRIDE);
            MPI_Test(&request, &get_has_finished, MPI_STATUS_IGNORE);
        }
        CHECK(get_has_finished, 1);
        for (int i = 0; i < LIVE; i++)
            MPI_Win_detach(w.win, pool + i * STRIDE);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
