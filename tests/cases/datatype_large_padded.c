/* ranks: 2 */
/* Two instances of a type that is one large block and then a gap arrive whole. */
#include "check.h"

enum { BLOCK = 10000 };

int main(int argc, char **argv)
{
    static int64_t source[2 * (BLOCK + 1)];
    MPI_Datatype block, padded;
    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(BLOCK, MPI_INT64_T, &block);
    MPI_Type_create_resized(block, 0, (BLOCK + 1) * sizeof(int64_t), &padded);
    MPI_Type_commit(&padded);
    for (int i = 0; i < 2 * (BLOCK + 1); i++)
        source[i] = 100 + i;
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * BLOCK * sizeof(int64_t), MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Put(source, 2, padded, peer, w.at[peer], 2 * BLOCK, MPI_INT64_T, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        for (int i = 0; i < 2 * BLOCK; i++)
            CHECK(((int64_t *) w.base)[i], source[i + i / BLOCK]);
        local_end(&w);
        window_close(&w);
    }
    MPI_Type_free(&padded);
    MPI_Type_free(&block);
    MPI_Finalize();
    return 0;
}
