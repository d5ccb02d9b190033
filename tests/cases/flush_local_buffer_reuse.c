/* ranks: 2 */
/* After MPI_Win_flush_local the origin buffer of a put or accumulate may be overwritten
 * and the data of a get has arrived, at small and large sizes. */
#include "check.h"

enum { MOST = 1 << 18 };
static int buffer[MOST];

static void fill(int n, int value)
{
    for (int i = 0; i < n; i++)
        buffer[i] = value + i;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof buffer, MPI_COMM_WORLD);
        MPI_Win_lock_all(0, w.win);
        for (int n = 1; n <= MOST; n *= 8) {
            fill(n, n);
            MPI_Put(buffer, n, MPI_INT, peer, w.at[peer], n, MPI_INT, w.win);
            MPI_Win_flush_local(peer, w.win);
            fill(n, 7);
            MPI_Win_flush(peer, w.win);
            MPI_Accumulate(buffer, n, MPI_INT, peer, w.at[peer], n, MPI_INT, MPI_SUM, w.win);
            MPI_Win_flush_local_all(w.win);
            fill(n, -MOST);
            MPI_Win_flush(peer, w.win);
            MPI_Get(buffer, n, MPI_INT, peer, w.at[peer], n, MPI_INT, w.win);
            MPI_Win_flush_local(peer, w.win);
            for (int i = 0; i < n; i++)
                CHECK(buffer[i], n + 7 + 2 * i);
        }
        MPI_Win_unlock_all(w.win);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
