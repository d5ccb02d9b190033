/* ranks: 1 */
/* In a job of one process every flavor of window can be created and used. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const MPI_Comm comms[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
    FOR_EACH_FLAVOR (f) {
        for (int c = 0; c < 2; c++) {
            window w = window_open(f, sizeof(int64_t), comms[c]);
            int64_t three = 3, six = 6, nine = 9, old = 0;
            MPI_Win_lock_all(MPI_MODE_NOCHECK, w.win);
            MPI_Put(&three, 1, MPI_INT64_T, 0, w.at[0], 1, MPI_INT64_T, w.win);
            MPI_Win_flush_all(w.win);
            MPI_Accumulate(&three, 1, MPI_INT64_T, 0, w.at[0], 1, MPI_INT64_T, MPI_SUM, w.win);
            MPI_Win_flush_all(w.win);
            MPI_Compare_and_swap(&nine, &six, &old, MPI_INT64_T, 0, w.at[0], w.win);
            MPI_Win_unlock_all(w.win);
            CHECK(old, 6);
            MPI_Win_fence(0, w.win);
            MPI_Get(&old, 1, MPI_INT64_T, 0, w.at[0], 1, MPI_INT64_T, w.win);
            MPI_Win_fence(0, w.win);
            CHECK(old, 9);
            window_close(&w);
        }
    }
    MPI_Finalize();
    return 0;
}
