/* ranks: 3 */
/* MPI_MAXLOC accumulates work on arrays of every predefined value-and-index type,
 * including those with padding inside or after the pair. */
#include "check.h"

enum { RANKS = 3, N = 7 };

/* Element i is largest on rank i % RANKS. */
#define TRY_PAIR(ctype, mpi_type)                                                        \
    do {                                                                                 \
        struct {                                                                         \
            ctype value;                                                                 \
            int index;                                                                   \
        } source[N], *mine;                                                              \
        window w = window_open(flavor, sizeof source, MPI_COMM_WORLD);                   \
        mine = w.base;                                                                   \
        for (int i = 0; i < N; i++) {                                                    \
            source[i].value = (ctype) (i % RANKS == w.rank ? 50 + i : 1);                \
            source[i].index = 10 + w.rank;                                               \
        }                                                                                \
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, w.win);                                      \
        MPI_Accumulate(source, N, mpi_type, 0, w.at[0], N, mpi_type, MPI_MAXLOC, w.win); \
        MPI_Win_unlock(0, w.win);                                                        \
        local_begin(&w);                                                                 \
        for (int i = 0; w.rank == 0 && i < N; i++) {                                     \
            CHECK(mine[i].value, 50 + i);                                                \
            CHECK(mine[i].index, 10 + i % RANKS);                                        \
        }                                                                                \
        local_end(&w);                                                                   \
        window_close(&w);                                                                \
    } while (0)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (flavor) {
        TRY_PAIR(int, MPI_2INT);
        TRY_PAIR(float, MPI_FLOAT_INT);
        TRY_PAIR(double, MPI_DOUBLE_INT);
        TRY_PAIR(long, MPI_LONG_INT);
        TRY_PAIR(short, MPI_SHORT_INT);
        TRY_PAIR(long double, MPI_LONG_DOUBLE_INT);
    }
    MPI_Finalize();
    return 0;
}
