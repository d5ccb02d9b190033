/* ranks: 2 */
/* MPI_BOTTOM with a type of absolute addresses is a valid origin and result buffer. */
#include "check.h"

static MPI_Datatype addresses_of(int *first, int *second)
{
    MPI_Aint where[2];
    MPI_Datatype type;
    MPI_Get_address(first, &where[0]);
    MPI_Get_address(second, &where[1]);
    MPI_Type_create_hindexed_block(2, 1, where, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    static int in[4] = {7, 0, 0, 9}, out[4];
    MPI_Datatype source = addresses_of(&in[0], &in[3]), result = addresses_of(&out[2], &out[0]);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * sizeof(int), MPI_COMM_WORLD);
        memset(out, 0, sizeof out);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w.win);
        MPI_Put(MPI_BOTTOM, 1, source, peer, w.at[peer], 2, MPI_INT, w.win);
        MPI_Win_flush(peer, w.win);
        MPI_Accumulate(MPI_BOTTOM, 1, source, peer, w.at[peer], 2, MPI_INT, MPI_SUM, w.win);
        MPI_Get_accumulate(MPI_BOTTOM, 1, source, MPI_BOTTOM, 1, result, peer, w.at[peer], 2,
                           MPI_INT, MPI_SUM, w.win);
        MPI_Win_flush(peer, w.win);
        CHECK(out[2], 14);
        CHECK(out[0], 18);
        MPI_Get(MPI_BOTTOM, 1, result, peer, w.at[peer], 2, MPI_INT, w.win);
        MPI_Win_unlock(peer, w.win);
        CHECK(out[2], 21);
        CHECK(out[0], 27);
        window_close(&w);
    }
    MPI_Type_free(&source);
    MPI_Type_free(&result);
    MPI_Finalize();
    return 0;
}
