/* ranks: 2 */
/* setups: node sim-full */
/* mca: osc_rdma_acc_single_intrinsic=1 */
/* Only the accumulates that take a lock count as locked. */
#include "tool_variables.h"

enum { TARGET = 1, WORDS = 5, WIDE_ONES = 3 };

int main(void)
{
    const int64_t one = 1;
    const long double wide = 1;
    MPI_Init(NULL, NULL);
    window w = window_open(ALLOCATE, 64, MPI_COMM_WORLD);
    tools_begin();
    MPI_T_pvar_handle handle
        = handle_of("osc_rdma_locked_atomic_count", MPI_T_PVAR_CLASS_COUNTER, &w.win);
    MPI_Barrier(w.comm);
    if (TARGET != w.rank) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w.win);
        for (int i = 0; i < WORDS; i++) {
            MPI_Accumulate(&one, 1, MPI_INT64_T, TARGET, 0, 1, MPI_INT64_T, MPI_SUM, w.win);
            MPI_Win_flush(TARGET, w.win);
        }
        for (int i = 0; i < WIDE_ONES; i++) {
            MPI_Accumulate(&wide, 1, MPI_LONG_DOUBLE, TARGET, 32, 1, MPI_LONG_DOUBLE, MPI_SUM,
                           w.win);
            MPI_Win_flush(TARGET, w.win);
        }
        MPI_Win_unlock(TARGET, w.win);
    }
    MPI_Barrier(w.comm);
    unsigned long locked = value_of(handle);
    MPI_Allreduce(MPI_IN_PLACE, &locked, 1, MPI_UNSIGNED_LONG, MPI_SUM, w.comm);
    CHECK(locked, WIDE_ONES);
    tools_end();
    window_close(&w);
    MPI_Finalize();
    return 0;
}
