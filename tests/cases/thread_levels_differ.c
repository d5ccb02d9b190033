/* ranks: 4 */
/* The ranks of one window may have different thread levels. */
#include "support.h"

enum { RANKS = 4, ROUNDS = 20, OWNER = 1 };

int main(int argc, char **argv)
{
    int provided, threaded = rank_before_init() % 3 == 0;
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    CHECK(provided, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(long), MPI_COMM_WORLD);
        for (long round = 0, one = 1; round < ROUNDS; round++) {
            MPI_Win_lock(round % 2 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, OWNER, 0, w.win);
            for (int i = 0; i < 3; i++)
                MPI_Accumulate(&one, 1, MPI_LONG, OWNER, w.at[OWNER], 1, MPI_LONG, MPI_SUM, w.win);
            MPI_Win_unlock(OWNER, w.win);
        }
        local_begin(&w);
        CHECK(*(long *) w.base, w.rank == OWNER ? 3 * RANKS * ROUNDS : 0);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
