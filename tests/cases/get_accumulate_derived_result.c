/* ranks: 2 */
/* MPI_Get_accumulate returns the old values and adds the new ones for every mix of
 * contiguous and strided origin, result and target layouts. */
#include "check.h"

enum { N = 5, SPAN = 3 * N };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype strided[4];
    for (int s = 1; s <= 3; s++) {
        MPI_Type_vector(N, 1, s, MPI_INT, &strided[s]);
        MPI_Type_commit(&strided[s]);
    }

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, SPAN * sizeof(int), MPI_COMM_WORLD);
        int *mine = w.base;
        for (int mix = 0; mix < 27; mix++) {
            int os = 1 + mix % 3, rs = 1 + mix / 3 % 3, ts = 1 + mix / 9;
            int source[SPAN], result[SPAN];
            local_begin(&w);
            for (int i = 0; i < SPAN; i++) {
                mine[i] = 100 + i;
                source[i] = 1000 * (i + 1);
                result[i] = -1;
            }
            local_end(&w);
            MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
            MPI_Get_accumulate(source, 1, strided[os], result, 1, strided[rs], peer, w.at[peer], 1,
                               strided[ts], MPI_SUM, w.win);
            MPI_Win_unlock(peer, w.win);
            local_begin(&w);
            for (int i = 0; i < SPAN; i++) {
                CHECK(result[i], i % rs == 0 && i / rs < N ? 100 + i / rs * ts : -1);
                CHECK(mine[i], 100 + i + (i % ts == 0 && i / ts < N ? source[i / ts * os] : 0));
            }
            local_end(&w);
        }
        window_close(&w);
    }
    for (int s = 1; s <= 3; s++)
        MPI_Type_free(&strided[s]);
    MPI_Finalize();
    return 0;
}
