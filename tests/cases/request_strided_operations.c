/* ranks: 2 */
/* Waiting on a request-based call with strided data is enough, with no flush, to reuse its
 * origin buffer or to read its result. */
#include "check.h"

enum { N = 300 };

static void fill(int *buffer, int factor)
{
    for (int i = 0; i < 2 * N; i++)
        buffer[i] = factor * (i + 1);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), in[2 * N], out[2 * N];
    MPI_Datatype sparse;
    MPI_Type_vector(N, 1, 2, MPI_INT, &sparse);
    MPI_Type_commit(&sparse);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, N * sizeof(int), MPI_COMM_WORLD);
        MPI_Aint at = w.at[peer];
        MPI_Request request;
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);

        fill(in, 1);
        MPI_Rput(in, 1, sparse, peer, at, N, MPI_INT, w.win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        fill(in, 10);
        MPI_Win_flush(peer, w.win);

        MPI_Raccumulate(in, 1, sparse, peer, at, N, MPI_INT, MPI_SUM, w.win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        fill(in, 100);
        fill(out, 0);
        MPI_Rget_accumulate(in, 1, sparse, out, 1, sparse, peer, at, N, MPI_INT, MPI_SUM, w.win,
                            &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2 * N; i++)
            CHECK(out[i], i % 2 ? 0 : 11 * (i + 1));
        MPI_Win_flush(peer, w.win);

        MPI_Rget(out, 1, sparse, peer, at, N, MPI_INT, w.win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2 * N; i++)
            CHECK(out[i], i % 2 ? 0 : 111 * (i + 1));
        MPI_Win_unlock(peer, w.win);
        window_close(&w);
    }
    MPI_Type_free(&sparse);
    MPI_Finalize();
    return 0;
}
