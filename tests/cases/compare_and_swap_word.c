/* ranks: 2 */
/* A 32-bit or 64-bit compare-and-swap on the last word of a window returns the old value,
 * and stores the new one only if the comparison holds. */
#include "check.h"

#define TRY_WORD(ctype, mpi_type)                                                   \
    do {                                                                            \
        window w = window_open(flavor, 3 * sizeof(ctype), MPI_COMM_WORLD);          \
        int peer = 1 - w.rank;                                                      \
        MPI_Aint last = w.at[peer] + 2 * (MPI_Aint) sizeof(ctype);                  \
        ctype zero = 0, first = -5, second = 6, old[2] = {1, 1};                    \
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);                              \
        MPI_Compare_and_swap(&first, &zero, &old[0], mpi_type, peer, last, w.win);  \
        MPI_Compare_and_swap(&second, &zero, &old[1], mpi_type, peer, last, w.win); \
        MPI_Win_unlock(peer, w.win);                                                \
        CHECK(old[0], 0);                                                           \
        CHECK(old[1], first);                                                       \
        local_begin(&w);                                                            \
        for (int i = 0; i < 3; i++)                                                 \
            CHECK(((ctype *) w.base)[i], i == 2 ? first : 0);                       \
        local_end(&w);                                                              \
        window_close(&w);                                                           \
    } while (0)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (flavor) {
        TRY_WORD(int32_t, MPI_INT32_T);
        TRY_WORD(int64_t, MPI_INT64_T);
    }
    MPI_Finalize();
    return 0;
}
