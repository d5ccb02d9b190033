/* ranks: 2 */
/* Every communication call accepts MPI_PROC_NULL as its target, does nothing,
 * and gives a request that completes. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        const int nobody = MPI_PROC_NULL, in = 5, compare = 0;
        int out[6] = {9, 9, 9, 9, 9, 9};
        MPI_Request requests[4];
        MPI_Status statuses[4];
        MPI_Win_lock_all(0, w.win);
        MPI_Put(&in, 1, MPI_INT, nobody, 0, 1, MPI_INT, w.win);
        MPI_Get(&out[0], 1, MPI_INT, nobody, 0, 1, MPI_INT, w.win);
        MPI_Accumulate(&in, 1, MPI_INT, nobody, 0, 1, MPI_INT, MPI_SUM, w.win);
        MPI_Get_accumulate(&in, 1, MPI_INT, &out[1], 1, MPI_INT, nobody, 0, 1, MPI_INT, MPI_SUM,
                           w.win);
        MPI_Fetch_and_op(&in, &out[2], MPI_INT, nobody, 0, MPI_SUM, w.win);
        MPI_Compare_and_swap(&in, &compare, &out[3], MPI_INT, nobody, 0, w.win);
        MPI_Rput(&in, 1, MPI_INT, nobody, 0, 1, MPI_INT, w.win, &requests[0]);
        MPI_Rget(&out[4], 1, MPI_INT, nobody, 0, 1, MPI_INT, w.win, &requests[1]);
        MPI_Raccumulate(&in, 1, MPI_INT, nobody, 0, 1, MPI_INT, MPI_SUM, w.win, &requests[2]);
        MPI_Rget_accumulate(&in, 1, MPI_INT, &out[5], 1, MPI_INT, nobody, 0, 1, MPI_INT, MPI_SUM,
                            w.win, &requests[3]);
        MPI_Waitall(4, requests, statuses);
        MPI_Win_unlock_all(w.win);
        for (int i = 0; i < 6; i++)
            CHECK(out[i], 9);
        local_begin(&w);
        CHECK(*(int *) w.base, 0);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
