/* ranks: 2 */
/* Fetch-and-add and compare-and-swap on 8-bit and 16-bit integers work at every position,
 * and no carry or sign bit leaks into the neighbouring elements. */
#include "check.h"

enum { N = 9 };

#define TRY_SMALL(ctype, mpi_type)                                                 \
    do {                                                                           \
        window w = window_open(flavor, N * sizeof(ctype), MPI_COMM_WORLD);         \
        int peer = 1 - w.rank;                                                     \
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);                             \
        for (int i = N - 1; i >= 0; i--) {                                         \
            MPI_Aint at = w.at[peer] + i * (MPI_Aint) sizeof(ctype);               \
            ctype down = -3, up = 5, two = 2, last = (ctype) (-10 - i), old[4];    \
            MPI_Fetch_and_op(&down, &old[0], mpi_type, peer, at, MPI_SUM, w.win);  \
            MPI_Fetch_and_op(&up, &old[1], mpi_type, peer, at, MPI_SUM, w.win);    \
            MPI_Win_flush(peer, w.win);                                            \
            MPI_Compare_and_swap(&last, &two, &old[2], mpi_type, peer, at, w.win); \
            MPI_Compare_and_swap(&up, &two, &old[3], mpi_type, peer, at, w.win);   \
            MPI_Win_flush(peer, w.win);                                            \
            CHECK(old[0], 0);                                                      \
            CHECK(old[1], -3);                                                     \
            CHECK(old[2], 2);                                                      \
            CHECK(old[3], last);                                                   \
        }                                                                          \
        MPI_Win_unlock(peer, w.win);                                               \
        local_begin(&w);                                                           \
        for (int i = 0; i < N; i++)                                                \
            CHECK(((ctype *) w.base)[i], -10 - i);                                 \
        local_end(&w);                                                             \
        window_close(&w);                                                          \
    } while (0)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (flavor) {
        TRY_SMALL(int8_t, MPI_INT8_T);
        TRY_SMALL(int16_t, MPI_INT16_T);
    }
    MPI_Finalize();
    return 0;
}
