/* ranks: 2 */
/* MPI_MINLOC works through a strided type built from MPI_DOUBLE_INT: the old pairs come
 * back, the smaller pairs are stored, and the pairs in between stay untouched. */
#include "check.h"

enum { N = 4 };
typedef struct {
    double value;
    int index;
} pair;

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype every_other;
    MPI_Type_vector(N, 1, 2, MPI_DOUBLE_INT, &every_other);
    MPI_Type_commit(&every_other);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * N * sizeof(pair), MPI_COMM_WORLD);
        pair *mine = w.base, old[N] = {{0, 0}};
        const pair source[N] = {{1, 70}, {99, 71}, {3, 72}, {99, 73}};
        local_begin(&w);
        for (int i = 0; i < 2 * N; i++)
            mine[i] = (pair){20 + i, i};
        local_end(&w);
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Get_accumulate(source, N, MPI_DOUBLE_INT, old, N, MPI_DOUBLE_INT, peer, w.at[peer], 1,
                           every_other, MPI_MINLOC, w.win);
        MPI_Win_unlock(peer, w.win);
        for (int i = 0; i < N; i++) {
            CHECK(old[i].value, 20 + 2 * i);
            CHECK(old[i].index, 2 * i);
        }
        local_begin(&w);
        for (int i = 0; i < 2 * N; i++) {
            CHECK(mine[i].value, i % 4 == 0 ? source[i / 2].value : 20 + i);
            CHECK(mine[i].index, i % 4 == 0 ? source[i / 2].index : i);
        }
        local_end(&w);
        window_close(&w);
    }
    MPI_Type_free(&every_other);
    MPI_Finalize();
    return 0;
}
