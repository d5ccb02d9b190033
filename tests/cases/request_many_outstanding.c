/* ranks: 2 */
/* Thousands of request-based calls may be outstanding at once, and their requests
 * may be completed after the epoch has ended. */
#include "check.h"

enum { N = 5000 };
static MPI_Request requests[N];
static MPI_Status statuses[N];
static int in[N], out[N];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    for (int i = 0; i < N; i++)
        in[i] = i + 1;

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof in, MPI_COMM_WORLD);
        memset(out, 0, sizeof out);
        for (int step = 0; step < 3; step++) {
            MPI_Win_lock_all(0, w.win);
            for (int i = 0; i < N; i++) {
                MPI_Aint at = w.at[peer] + i * (MPI_Aint) sizeof(int);
                if (step == 0)
                    MPI_Rput(&in[i], 1, MPI_INT, peer, at, 1, MPI_INT, w.win, &requests[i]);
                else if (step == 1)
                    MPI_Raccumulate(&in[i], 1, MPI_INT, peer, at, 1, MPI_INT, MPI_SUM, w.win,
                                    &requests[i]);
                else
                    MPI_Rget(&out[i], 1, MPI_INT, peer, at, 1, MPI_INT, w.win, &requests[i]);
            }
            MPI_Win_unlock_all(w.win);
            MPI_Waitall(N, requests, statuses);
        }
        for (int i = 0; i < N; i++)
            CHECK(out[i], 2 * in[i]);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
