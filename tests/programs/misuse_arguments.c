/* ranks: 2 */
/* Bad arguments that Open MPI's bindings let through return their error class and write nothing. */
#include "misuse.h"

enum { BYTES = 64 };

static void unequal_sizes(const window *w, int target)
{
    const MPI_Aint at = w->at[target];
    MPI_Datatype three = committed_vector(3, 1, 2, MPI_INT);
    CHECK_REFUSED(w->win, ((access_t){target, at, 2, MPI_INT, 3}), MPI_ERR_TYPE);
    CHECK_REFUSED(w->win, ((access_t){target, at, 3, MPI_INT, 2}), MPI_ERR_TYPE);
    CHECK_REFUSED(w->win, ((access_t){target, at, 1, three, 4}), MPI_ERR_TYPE);
    CHECK_REFUSED(w->win, ((access_t){target, at, 2, three, 3}), MPI_ERR_TYPE);
    MPI_Type_free(&three);

    int in[3] = {1, 1, 1}, out[3] = {1, 1, 1};
    for (int count = 1; count <= 3; count += 2) {
        CHECK_CLASS(MPI_Get_accumulate(in, 2, MPI_INT, out, count, MPI_INT, target, at, 2, MPI_INT,
                                       MPI_SUM, w->win),
                    MPI_ERR_TYPE);
        CHECK_CLASS(MPI_Get_accumulate(in, count, MPI_INT, out, 2, MPI_INT, target, at, 2, MPI_INT,
                                       MPI_SUM, w->win),
                    MPI_ERR_TYPE);
    }
    CHECK(out[0] + out[1] + out[2], 3);
}

/* MPI fixes this signature. */
// NOLINTNEXTLINE(readability-non-const-parameter)
static void users_function(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void) in, (void) inout, (void) count, (void) type;
    CHECK(true, false);
}

static void bad_single_elements(const window *w, int target)
{
    const MPI_Aint at = w->at[target];
    _Alignas(16) char in[32], out[32], zero[32] = {0};
    MPI_Datatype derived = committed_vector(2, 1, 2, MPI_INT);
    MPI_Op users;
    MPI_Op_create(users_function, 1, &users);
    memset(in, FILLER, sizeof in);
    memset(out, FILLER, sizeof out);

    CHECK_CLASS(MPI_Fetch_and_op(in, out, MPI_INT, target, at, users, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Fetch_and_op(in, out, MPI_INT, target, at, MPI_OP_NULL, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Fetch_and_op(in, out, MPI_INT, target, at, MPI_MAXLOC, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Fetch_and_op(in, out, MPI_DOUBLE, target, at, MPI_BXOR, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Fetch_and_op(in, out, MPI_2INT, target, at, MPI_SUM, w->win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Fetch_and_op(in, out, MPI_C_FLOAT_COMPLEX, target, at, MPI_MAX, w->win),
                MPI_ERR_OP);
    CHECK_CLASS(MPI_Fetch_and_op(in, out, derived, target, at, MPI_SUM, w->win), MPI_ERR_TYPE);

    const MPI_Datatype unfit[]
        = {MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE, MPI_C_DOUBLE_COMPLEX, MPI_DOUBLE_INT, derived};
    for (size_t i = 0; i < sizeof unfit / sizeof(MPI_Datatype); i++) {
        CHECK_CLASS(MPI_Compare_and_swap(in, zero, out, unfit[i], target, at, w->win),
                    MPI_ERR_TYPE);
    }
    CHECK(MPI_Win_flush(target, w->win), MPI_SUCCESS);
    CHECK(bytes_other_than(FILLER, out, sizeof out), 0);
    MPI_Op_free(&users);
    MPI_Type_free(&derived);
}

static void bad_ranks(const window *w)
{
    const int ranks[] = {2, -77, INT32_MAX};
    for (int i = 0; i < 3; i++) {
        CHECK_CLASS(MPI_Win_flush(ranks[i], w->win), MPI_ERR_RANK);
        CHECK_CLASS(MPI_Win_flush_local(ranks[i], w->win), MPI_ERR_RANK);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_returning_errors(f, BYTES);
        int spare = 0;
        MPI_Win_lock_all(0, w.win);
        for (int target = 0; target < 2; target++) {
            unequal_sizes(&w, target);
            bad_single_elements(&w, target);
        }
        bad_ranks(&w);
        CHECK(MPI_Win_unlock_all(w.win), MPI_SUCCESS);
        if (DYNAMIC != f) {
            CHECK_CLASS(MPI_Win_attach(w.win, &spare, sizeof spare), MPI_ERR_RMA_FLAVOR);
            CHECK_CLASS(MPI_Win_detach(w.win, w.base), MPI_ERR_RMA_FLAVOR);
        }
        check_untouched_and_usable(&w, BYTES);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
