/* ranks: 4 */
/* A rank may hold exclusive locks on several targets; if all ranks take them in the same
 * order, each confirmed by a completed get, nobody deadlocks and no update is lost. */
#include "check.h"

enum { RANKS = 4, ROUNDS = 5 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        for (int round = 0; round < ROUNDS; round++) {
            int value[RANKS];
            for (int r = 0; r < RANKS; r++) {
                MPI_Win_lock(MPI_LOCK_EXCLUSIVE, r, 0, w.win);
                MPI_Get(&value[r], 1, MPI_INT, r, w.at[r], 1, MPI_INT, w.win);
                MPI_Win_flush(r, w.win);
                CHECK(value[r], value[0]);
            }
            for (int r = 0; r < RANKS; r++) {
                value[r]++;
                MPI_Put(&value[r], 1, MPI_INT, r, w.at[r], 1, MPI_INT, w.win);
            }
            MPI_Win_flush_all(w.win);
            for (int r = 0; r < RANKS; r++)
                MPI_Win_unlock(r, w.win);
        }
        local_begin(&w);
        CHECK(*(int *) w.base, RANKS * ROUNDS);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
