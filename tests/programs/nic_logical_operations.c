/* ranks: 2 */
/* setups: sim-ugni */
/* mca: */
/* mca: osc_rdma_acc_single_intrinsic=1 */
/* btl/ugni carries out the logical ops bit by bit on 32 bits, and refuses them on 64. MPI's give 0
 * or 1, whichever bits make the target and the operand true. */
#include "support.h"

enum { ORIGIN, TARGET };

typedef union {
    int32_t narrow;
    int64_t wide;
} cell_t;

static cell_t cell_of(MPI_Datatype type, int value)
{
    return MPI_INT32_T == type ? (cell_t){.narrow = value} : (cell_t){.wide = value};
}

static int64_t value_of(MPI_Datatype type, cell_t cell)
{
    return MPI_INT32_T == type ? cell.narrow : cell.wide;
}

static int64_t fetch_and_op(MPI_Win win, MPI_Datatype type, MPI_Op op, int value)
{
    const cell_t operand = cell_of(type, value);
    cell_t old;
    MPI_Fetch_and_op(&operand, &old, type, TARGET, 0, op, win);
    MPI_Win_flush(TARGET, win);
    return value_of(type, old);
}

static void check_pair(MPI_Win win, MPI_Datatype type, int before, int value)
{
    const cell_t operand = cell_of(type, value);
    const MPI_Op ops[] = {MPI_LAND, MPI_LOR, MPI_LXOR};
    const int results[] = {before && value, before || value, !before != !value};
    fetch_and_op(win, type, MPI_REPLACE, before);
    for (size_t i = 0; i < sizeof results / sizeof results[0]; i++) {
        CHECK(fetch_and_op(win, type, ops[i], value), before);
        CHECK(fetch_and_op(win, type, MPI_REPLACE, before), results[i]);
        MPI_Accumulate(&operand, 1, type, TARGET, 0, 1, type, ops[i], win);
        CHECK(fetch_and_op(win, type, MPI_REPLACE, before), results[i]);
    }
}

static void check_type(MPI_Win win, MPI_Datatype type)
{
    for (int before = 0; before <= 2; before++) {
        for (int value = 0; value <= 2; value++) {
            check_pair(win, type, before, value);
        }
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    window w = window_open(CREATE, sizeof(cell_t), MPI_COMM_WORLD);
    if (ORIGIN == w.rank) {
        MPI_Win_lock_all(0, w.win);
        check_type(w.win, MPI_INT32_T);
        check_type(w.win, MPI_INT64_T);
        MPI_Win_unlock_all(w.win);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
