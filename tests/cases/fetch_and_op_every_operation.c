/* ranks: 2 */
/* A single-element atomic gives the same answer as MPI_Reduce_local for every operation,
 * with signed, unsigned and floating-point operands of either sign. */
#include "check.h"

static void try_op(window *w, MPI_Datatype type, MPI_Op op, const void *start, const void *operand,
                   void *old, void *now)
{
    int peer = 1 - w->rank;
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w->win);
    MPI_Put(start, 1, type, peer, w->at[peer], 1, type, w->win);
    MPI_Win_flush(peer, w->win);
    MPI_Fetch_and_op(operand, old, type, peer, w->at[peer], op, w->win);
    MPI_Win_flush(peer, w->win);
    MPI_Get(now, 1, type, peer, w->at[peer], 1, type, w->win);
    MPI_Win_unlock(peer, w->win);
}

#define TRY_TYPE(ctype, mpi_type, op_count)                                     \
    for (int o = 0; o < (op_count); o++)                                        \
        for (int v = 0; v < 4; v++) {                                           \
            ctype start = (ctype) values[v][0], operand = (ctype) values[v][1]; \
            ctype expected = start, old, now;                                   \
            MPI_Reduce_local(&operand, &expected, 1, mpi_type, ops[o]);         \
            try_op(&w, mpi_type, ops[o], &start, &operand, &old, &now);         \
            CHECK(old, start);                                                  \
            CHECK(now, expected);                                               \
        }

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const MPI_Op ops[] = {MPI_SUM, MPI_PROD, MPI_MIN,  MPI_MAX, MPI_BAND,
                          MPI_BOR, MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR};
    const int values[4][2] = {{6, -3}, {-6, 3}, {2, 4}, {0, 5}};

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(long double), MPI_COMM_WORLD);
        TRY_TYPE(int32_t, MPI_INT32_T, 10)
        TRY_TYPE(uint32_t, MPI_UINT32_T, 10)
        TRY_TYPE(int64_t, MPI_INT64_T, 10)
        TRY_TYPE(uint64_t, MPI_UINT64_T, 10)
        TRY_TYPE(float, MPI_FLOAT, 4)
        TRY_TYPE(double, MPI_DOUBLE, 4)
        TRY_TYPE(long double, MPI_LONG_DOUBLE, 4)
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
