/* ranks: 2 */
/* Long arrays of MPI_DOUBLE_INT, whose extent exceeds its size, arrive whole by put,
 * by get, and by a swap with MPI_REPLACE. */
#include "check.h"

enum { N = 1000 };
typedef struct {
    double value;
    int index;
} pair;

static void check_pairs(const pair *got, int first)
{
    for (int i = 0; i < N; i++) {
        CHECK(got[i].value, first + i);
        CHECK(got[i].index, -first - i);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    static pair first[N], second[N], back[N];
    for (int i = 0; i < N; i++) {
        first[i] = (pair){1 + i, -1 - i};
        second[i] = (pair){5000 + i, -5000 - i};
    }

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof first, MPI_COMM_WORLD);
        MPI_Aint at = w.at[peer];
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Put(first, N, MPI_DOUBLE_INT, peer, at, N, MPI_DOUBLE_INT, w.win);
        MPI_Win_flush(peer, w.win);
        MPI_Get(back, N, MPI_DOUBLE_INT, peer, at, N, MPI_DOUBLE_INT, w.win);
        MPI_Win_flush(peer, w.win);
        check_pairs(back, 1);
        memset(back, 0, sizeof back);
        MPI_Get_accumulate(second, N, MPI_DOUBLE_INT, back, N, MPI_DOUBLE_INT, peer, at, N,
                           MPI_DOUBLE_INT, MPI_REPLACE, w.win);
        MPI_Win_unlock(peer, w.win);
        check_pairs(back, 1);
        local_begin(&w);
        check_pairs(w.base, 5000);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
