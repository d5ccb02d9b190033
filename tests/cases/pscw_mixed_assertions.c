/* ranks: 3 */
/* Epochs with and without MPI_MODE_NOCHECK may alternate on one window, with groups that
 * include the caller and list the ranks out of order. */
#include "check.h"

enum { RANKS = 3, ROUNDS = 20 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Group world, shuffled;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, RANKS, (int[]){2, 0, 1}, &shuffled);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, RANKS * sizeof(int), MPI_COMM_WORLD);
        for (int round = 1; round <= ROUNDS; round++) {
            int mode = round % 2 ? MPI_MODE_NOCHECK : 0, value = round * RANKS + w.rank;
            MPI_Win_post(shuffled, mode, w.win);
            if (mode)
                MPI_Barrier(w.comm);
            MPI_Win_start(shuffled, mode, w.win);
            for (int r = 0; r < RANKS; r++)
                MPI_Put(&value, 1, MPI_INT, r, w.at[r] + w.rank * (MPI_Aint) sizeof(int), 1,
                        MPI_INT, w.win);
            MPI_Win_complete(w.win);
            MPI_Win_wait(w.win);
            for (int r = 0; r < RANKS; r++)
                CHECK(((int *) w.base)[r], round * RANKS + r);
        }
        window_close(&w);
    }
    MPI_Group_free(&shuffled);
    MPI_Group_free(&world);
    MPI_Finalize();
    return 0;
}
