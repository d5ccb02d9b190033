/* ranks: 2 */
/* A type whose data lies before its origin works on both sides of put, accumulate and get,
 * even if the displacement itself points just past the end of the window. */
#include "check.h"

enum { N = 6 };

static void try_layout(int flavor, int second)
{
    int peer = 1 - world_rank(), source[N] = {1, 2, 3, 4, 5, 6}, back[N] = {0};
    MPI_Datatype behind;
    MPI_Type_create_indexed_block(2, 1, (int[]){second - N, -1}, MPI_INT, &behind);
    MPI_Type_commit(&behind);
    window w = window_open(flavor, sizeof source, MPI_COMM_WORLD);
    MPI_Aint end = w.at[peer] + (MPI_Aint) sizeof source;

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w.win);
    MPI_Put(source + N, 1, behind, peer, end, 1, behind, w.win);
    MPI_Win_flush(peer, w.win);
    MPI_Accumulate(source + N, 1, behind, peer, end, 1, behind, MPI_SUM, w.win);
    MPI_Win_flush(peer, w.win);
    MPI_Get(back + N, 1, behind, peer, end, 1, behind, w.win);
    MPI_Win_unlock(peer, w.win);

    local_begin(&w);
    for (int i = 0; i < N; i++) {
        int expected = i == second || i == N - 1 ? 2 * source[i] : 0;
        CHECK(((int *) w.base)[i], expected);
        CHECK(back[i], expected);
    }
    local_end(&w);
    window_close(&w);
    MPI_Type_free(&behind);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        try_layout(f, 0);     /* with a gap */
        try_layout(f, N - 2); /* without one */
    }
    MPI_Finalize();
    return 0;
}
