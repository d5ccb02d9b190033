/* ranks: 4 */
/* No update is lost when array accumulates and single-element fetch-and-adds from all ranks,
 * the owner included, hit the same elements at once. */
#include "check.h"

enum { RANKS = 4, N = 32, ROUNDS = 3 * N };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int64_t ones[N], old;
    for (int i = 0; i < N; i++)
        ones[i] = 1;

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof ones, MPI_COMM_WORLD);
        MPI_Win_lock_all(0, w.win);
        for (int i = 0; i < ROUNDS; i++) {
            MPI_Accumulate(ones, N, MPI_INT64_T, 0, w.at[0], N, MPI_INT64_T, MPI_SUM, w.win);
            MPI_Fetch_and_op(ones, &old, MPI_INT64_T, 0, w.at[0] + 8 * (i % N), MPI_SUM, w.win);
            MPI_Win_flush(0, w.win);
        }
        MPI_Win_unlock_all(w.win);
        local_begin(&w);
        for (int i = 0; w.rank == 0 && i < N; i++)
            CHECK(((int64_t *) w.base)[i], RANKS * (ROUNDS + ROUNDS / N));
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
