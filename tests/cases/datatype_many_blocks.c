/* ranks: 2 */
/* Put, accumulate and get handle tens of thousands of blocks whose boundaries never line up
 * between origin and target. */
#include "check.h"

enum { N = 60000, ORIGIN_BLOCK = 3, TARGET_BLOCK = 5 };
static int source[2 * N], back[2 * N];

static int place(int i, int block)
{
    return i / block * (block + 1) + i % block;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype origin, target;
    MPI_Type_vector(N / ORIGIN_BLOCK, ORIGIN_BLOCK, ORIGIN_BLOCK + 1, MPI_INT, &origin);
    MPI_Type_vector(N / TARGET_BLOCK, TARGET_BLOCK, TARGET_BLOCK + 1, MPI_INT, &target);
    MPI_Type_commit(&origin);
    MPI_Type_commit(&target);
    for (int i = 0; i < N; i++)
        source[place(i, ORIGIN_BLOCK)] = i + 1;

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof source, MPI_COMM_WORLD);
        memset(back, 0, sizeof back);
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w.win);
        MPI_Put(source, 1, origin, peer, w.at[peer], 1, target, w.win);
        MPI_Win_fence(0, w.win);
        MPI_Accumulate(source, 1, origin, peer, w.at[peer], 1, target, MPI_SUM, w.win);
        MPI_Win_fence(0, w.win);
        MPI_Get(back, 1, origin, peer, w.at[peer], 1, target, w.win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
        for (int i = 0; i < N; i++)
            CHECK(((int *) w.base)[place(i, TARGET_BLOCK)], 2 * (i + 1));
        for (int i = 0; i < 2 * N; i++)
            CHECK(back[i], 2 * source[i]);
        window_close(&w);
    }
    MPI_Type_free(&origin);
    MPI_Type_free(&target);
    MPI_Finalize();
    return 0;
}
