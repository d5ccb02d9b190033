/* ranks: 2 */
/* MPI_Get_accumulate with MPI_MAXLOC fetches and updates the whole of an array
 * of MPI_DOUBLE_INT. */
#include "check.h"

enum { N = 100 };
typedef struct {
    double value;
    int index;
} pair;
static pair source[N], old[N];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    for (int i = 0; i < N; i++)
        source[i] = (pair){i % 2 ? 9 : 1, -i};
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof source, MPI_COMM_WORLD);
        pair *mine = w.base;
        memset(old, 0, sizeof old);
        local_begin(&w);
        for (int i = 0; i < N; i++)
            mine[i] = (pair){5, i};
        local_end(&w);
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Get_accumulate(source, N, MPI_DOUBLE_INT, old, N, MPI_DOUBLE_INT, peer, w.at[peer], N,
                           MPI_DOUBLE_INT, MPI_MAXLOC, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        for (int i = 0; i < N; i++) {
            CHECK(old[i].value, 5);
            CHECK(old[i].index, i);
            CHECK(mine[i].value, i % 2 ? 9 : 5);
            CHECK(mine[i].index, i % 2 ? -i : i);
        }
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
