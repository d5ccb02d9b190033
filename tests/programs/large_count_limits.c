/* ranks: 2 */
/* hosts: 6.0+ */
/* setups: node copy message tcp */
/* A displacement unit above 32 bits is kept whole, and a count or a displacement whose size in
 * bytes wraps to a small one is refused. Only a few pages are touched. */
#include "misuse.h"

#if MPI_VERSION >= 4

/* Cut to 32 bits this would be one element. */
static const MPI_Aint unit = ((MPI_Aint) 1 << 32) + sizeof(int64_t);

static void check_large_unit(int flavor)
{
    const MPI_Aint bytes = unit + (MPI_Aint) sizeof(int64_t);
    const int me = world_rank();
    int64_t *mine = NULL, value = 5 + me, old = -1;
    MPI_Win win;
    if (ALLOCATE == flavor) {
        MPI_Win_allocate_c(bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    } else {
        mine = zeroed((size_t) bytes);
        MPI_Win_create_c(mine, bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    }
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);

    MPI_Aint size, their_unit;
    void *base;
    CHECK(MPI_Win_shared_query_c(win, me, &size, &their_unit, &base), MPI_SUCCESS);
    CHECK(their_unit, unit);

    MPI_Win_lock_all(0, win);
    CHECK(MPI_Put(&value, 1, MPI_INT64_T, 1 - me, 1, 1, MPI_INT64_T, win), MPI_SUCCESS);
    MPI_Win_flush(1 - me, win);
    CHECK(MPI_Fetch_and_op(&value, &old, MPI_INT64_T, 1 - me, 1, MPI_SUM, win), MPI_SUCCESS);
    CHECK_REFUSED(win, ints_at(1 - me, 2, 1), MPI_ERR_RMA_RANGE);
    CHECK_REFUSED(win, ints_at(1 - me, (MPI_Aint) 1 << 61, 1), MPI_ERR_RMA_RANGE); /* wraps to 0 */
    MPI_Win_unlock_all(win);
    MPI_Win_fence(0, win);
    CHECK(old, value);
    CHECK(mine[unit / sizeof *mine], 2 * (5 + 1 - me));
    CHECK(mine[0] | mine[1], 0);

    MPI_Win_free(&win);
    if (ALLOCATE != flavor) {
        free(mine);
    }
}

static void check_refuses_count(const window *w, MPI_Count count, MPI_Datatype type)
{
    const int other = 1 - w->rank;
    const MPI_Aint at = w->at[other];
    int64_t ones[] = {1, 1}, result[] = {7, 7};
    CHECK_CLASS(MPI_Put_c(ones, count, type, other, at, count, type, w->win), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Get_c(result, count, type, other, at, count, type, w->win), MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Accumulate_c(ones, count, type, other, at, count, type, MPI_SUM, w->win),
                MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Get_accumulate_c(ones, count, type, result, count, type, other, at, count, type,
                                     MPI_SUM, w->win),
                MPI_ERR_RMA_RANGE);
    CHECK_CLASS(MPI_Put_c(ones, count, type, other, at, 1, type, w->win), MPI_ERR_TYPE);
    CHECK(result[0], 7);
}

static void check_wrapping_counts(int flavor)
{
    enum { BYTES = 64 };
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT64_T, 0, 2 * sizeof(int64_t), &spaced);
    MPI_Type_commit(&spaced);
    window w = window_returning_errors(flavor, BYTES);
    int64_t zero = 0;
    MPI_Win_lock_all(0, w.win);
    /* The first access opens the fast path to its target. */
    MPI_Put(&zero, 1, MPI_INT64_T, 1 - w.rank, w.at[1 - w.rank], 1, MPI_INT64_T, w.win);
    check_refuses_count(&w, ((MPI_Count) 1 << 32) + 1, MPI_INT64_T);
    check_refuses_count(&w, ((MPI_Count) 1 << 61) + 1, MPI_INT64_T);
    check_refuses_count(&w, ((MPI_Count) 1 << 59) + 1, spaced);
    MPI_Win_unlock_all(w.win);
    check_untouched_and_usable(&w, BYTES);
    window_close(&w);
    MPI_Type_free(&spaced);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (flavor) {
        if (DYNAMIC != flavor) {
            check_large_unit(flavor);
        }
        check_wrapping_counts(flavor);
    }
    MPI_Finalize();
    return 0;
}

#endif
