/* ranks: 3 */
/* Inside one long epoch a rank may attach and detach regions while others access a region
 * that stays attached, and a newly announced region is reachable at once. */
#include "check.h"

enum { RANKS = 3, ROUNDS = 200, SLOTS = 8, STRIDE = 4096 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    window w = window_open(DYNAMIC, sizeof(int), MPI_COMM_WORLD);
    int next = (w.rank + 1) % RANKS, previous = (w.rank + RANKS - 1) % RANKS, *pool;
    const int one = 1;
    MPI_Alloc_mem(SLOTS * STRIDE * sizeof(int), MPI_INFO_NULL, &pool);

    MPI_Win_lock_all(0, w.win);
    for (int round = 0; round < ROUNDS; round++) {
        int *fresh = pool + round * 3 % SLOTS * STRIDE, got = -1;
        MPI_Aint mine, theirs;
        *fresh = round * RANKS + w.rank;
        MPI_Win_attach(w.win, fresh, (1 + round % 2000) * sizeof(int));
        MPI_Win_sync(w.win);
        MPI_Get_address(fresh, &mine);
        MPI_Sendrecv(&mine, 1, MPI_AINT, previous, 0, &theirs, 1, MPI_AINT, next, 0, w.comm,
                     MPI_STATUS_IGNORE);
        MPI_Get(&got, 1, MPI_INT, next, theirs, 1, MPI_INT, w.win);
        MPI_Win_flush(next, w.win);
        CHECK(got, round * RANKS + next);
        MPI_Sendrecv(NULL, 0, MPI_INT, next, 1, NULL, 0, MPI_INT, previous, 1, w.comm,
                     MPI_STATUS_IGNORE);
        MPI_Accumulate(&one, 1, MPI_INT, previous, w.at[previous], 1, MPI_INT, MPI_SUM, w.win);
        MPI_Win_detach(w.win, fresh);
    }
    MPI_Win_unlock_all(w.win);

    local_begin(&w);
    CHECK(*(int *) w.base, ROUNDS);
    local_end(&w);
    window_close(&w);
    MPI_Free_mem(pool);
    MPI_Finalize();
    return 0;
}
