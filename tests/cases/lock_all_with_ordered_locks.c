/* ranks: 4 */
/* cyclic */
/* Writers move an amount between two accounts, which they lock in ascending order. Readers add up
 * all accounts under MPI_Win_lock_all. Nobody takes locks in a circle, so all must get through. */
#include "check.h"

enum { RANKS = 4, ROUNDS = 60 };

static void transfer(window *w, int low, int high)
{
    const int less = -1, more = 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, low, 0, w->win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, high, 0, w->win);
    MPI_Accumulate(&less, 1, MPI_INT, low, w->at[low], 1, MPI_INT, MPI_SUM, w->win);
    MPI_Accumulate(&more, 1, MPI_INT, high, w->at[high], 1, MPI_INT, MPI_SUM, w->win);
    MPI_Win_unlock(high, w->win);
    MPI_Win_unlock(low, w->win);
}

static int total(window *w)
{
    int seen[RANKS], sum = 0;
    MPI_Win_lock_all(0, w->win);
    for (int r = 0; r < RANKS; r++)
        MPI_Get(&seen[r], 1, MPI_INT, r, w->at[r], 1, MPI_INT, w->win);
    MPI_Win_unlock_all(w->win);
    for (int r = 0; r < RANKS; r++)
        sum += seen[r];
    return sum;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        for (int round = 0; round < ROUNDS; round++) {
            if (w.rank < 2)
                transfer(&w, w.rank, 2 + round % 2);
            else
                (void) total(&w);
        }
        MPI_Barrier(w.comm);
        CHECK(total(&w), 0);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
