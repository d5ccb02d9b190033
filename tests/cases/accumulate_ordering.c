/* ranks: 2 */
/* Overlapping accumulates from one origin take effect in program order with no flush
 * between them, whether they are long or short, and an atomic read sees the latest one. */
#include "check.h"

enum { N = 20000, ROUNDS = 10 };
static int fill[ROUNDS][N];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    const int marker = -7;
    for (int r = 0; r < ROUNDS; r++)
        for (int i = 0; i < N; i++)
            fill[r][i] = r + 1;

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof fill[0], MPI_COMM_WORLD);
        MPI_Aint last = w.at[peer] + (N - 1) * (MPI_Aint) sizeof(int);
        int before[ROUNDS], after[ROUNDS];
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        for (int r = 0; r < ROUNDS; r++) {
            MPI_Accumulate(fill[r], N, MPI_INT, peer, w.at[peer], N, MPI_INT, MPI_REPLACE, w.win);
            MPI_Fetch_and_op(&marker, &before[r], MPI_INT, peer, last, MPI_REPLACE, w.win);
            MPI_Fetch_and_op(NULL, &after[r], MPI_INT, peer, last, MPI_NO_OP, w.win);
        }
        MPI_Win_unlock(peer, w.win);
        for (int r = 0; r < ROUNDS; r++) {
            CHECK(before[r], r + 1);
            CHECK(after[r], marker);
        }
        local_begin(&w);
        for (int i = 0; i < N; i++)
            CHECK(((int *) w.base)[i], i == N - 1 ? marker : ROUNDS);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
