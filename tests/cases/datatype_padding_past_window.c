/* ranks: 2 */
/* Only the bytes that a target type really touches must lie in the window: neither its
 * trailing padding nor a wide origin type makes an access out of range. */
#include "check.h"

enum { N = 4, STEP = 5, SPAN = (N - 1) * STEP + 1 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), source[N * STEP] = {0};
    for (int i = 0; i < N; i++)
        source[i * STEP] = i + 1;
    MPI_Datatype padded;
    MPI_Type_create_resized(MPI_INT, 0, STEP * sizeof(int), &padded);
    MPI_Type_commit(&padded);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, SPAN * sizeof(int), MPI_COMM_WORLD);
        MPI_Aint tail = w.at[peer] + (SPAN - N) * (MPI_Aint) sizeof(int);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w.win);
        MPI_Put(source, N, padded, peer, w.at[peer], N, padded, w.win);
        MPI_Win_flush(peer, w.win);
        MPI_Accumulate(source, N, padded, peer, w.at[peer], N, padded, MPI_SUM, w.win);
        MPI_Accumulate(source, N, padded, peer, tail, N, MPI_INT, MPI_SUM, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        for (int i = 0; i < SPAN; i++)
            CHECK(((int *) w.base)[i], 2 * source[i] + (i >= SPAN - N ? i - (SPAN - N) + 1 : 0));
        local_end(&w);
        window_close(&w);
    }
    MPI_Type_free(&padded);
    MPI_Finalize();
    return 0;
}
