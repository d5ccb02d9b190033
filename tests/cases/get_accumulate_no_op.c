/* ranks: 2 */
/* With MPI_NO_OP the origin address, count and type are ignored, and the call is an atomic
 * read, for contiguous and strided targets alike. */
#include "check.h"

enum { N = 4 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype every_other;
    MPI_Type_vector(N, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * N * sizeof(int), MPI_COMM_WORLD);
        int *mine = w.base, got[3][N] = {{0}};
        local_begin(&w);
        for (int i = 0; i < 2 * N; i++)
            mine[i] = 10 + i;
        local_end(&w);
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Get_accumulate(NULL, 0, MPI_BYTE, got[0], N, MPI_INT, peer, w.at[peer], N, MPI_INT,
                           MPI_NO_OP, w.win);
        MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, got[1], N, MPI_INT, peer, w.at[peer], 1,
                           every_other, MPI_NO_OP, w.win);
        MPI_Get_accumulate(NULL, N, MPI_INT, got[2], N, MPI_INT, peer, w.at[peer], 1, every_other,
                           MPI_NO_OP, w.win);
        MPI_Win_unlock(peer, w.win);
        for (int i = 0; i < N; i++) {
            CHECK(got[0][i], 10 + i);
            CHECK(got[1][i], 10 + 2 * i);
            CHECK(got[2][i], 10 + 2 * i);
        }
        local_begin(&w);
        for (int i = 0; i < 2 * N; i++)
            CHECK(mine[i], 10 + i);
        local_end(&w);
        window_close(&w);
    }
    MPI_Type_free(&every_other);
    MPI_Finalize();
    return 0;
}
