/* ranks: 2 */
/* mca: osc_rdma_lenient=0 */
/* Bad arguments that Open MPI's bindings let through return their error class and write nothing. */
#include "misuse.h"

enum { BYTES = 64 };

/* As with a send and a receive, it is an error only if more is sent than the other side names. */
static void sender_too_large(const window *w, int target, int count, MPI_Datatype type, int ints)
{
    int in[MISUSE_INTS], out[MISUSE_INTS];
    MPI_Request request;
    MPI_Win win = w->win;
    memset(in, FILLER, sizeof in);
    memset(out, FILLER, sizeof out);
#define TO target, w->at[target], count, type
#define CHECK_TYPE(call) CHECK_CLASS(call, MPI_ERR_TYPE)
    CHECK_TYPE(MPI_Put(in, ints + 1, MPI_INT, TO, win));
    CHECK_TYPE(MPI_Rput(in, ints + 1, MPI_INT, TO, win, &request));
    CHECK_TYPE(MPI_Get(out, ints - 1, MPI_INT, TO, win));
    CHECK_TYPE(MPI_Rget(out, ints - 1, MPI_INT, TO, win, &request));
    for (int i = 0; i < 2; i++) {
        MPI_Op op = i ? MPI_SUM : MPI_REPLACE;
        CHECK_TYPE(MPI_Accumulate(in, ints + 1, MPI_INT, TO, op, win));
        CHECK_TYPE(MPI_Raccumulate(in, ints + 1, MPI_INT, TO, op, win, &request));
        CHECK_TYPE(MPI_Get_accumulate(in, ints + 1, MPI_INT, out, ints, MPI_INT, TO, op, win));
        CHECK_TYPE(MPI_Get_accumulate(in, ints, MPI_INT, out, ints - 1, MPI_INT, TO, op, win));
        CHECK_TYPE(
            MPI_Rget_accumulate(in, ints + 1, MPI_INT, out, ints, MPI_INT, TO, op, win, &request));
    }
    CHECK_TYPE(MPI_Get_accumulate(NULL, 0, MPI_INT, out, ints - 1, MPI_INT, TO, MPI_NO_OP, win));
#undef TO
#undef CHECK_TYPE
    CHECK(bytes_other_than(FILLER, out, sizeof out), 0);
}

static void unequal_sizes(const window *w, int target)
{
    MPI_Datatype three = committed_vector(3, 1, 2, MPI_INT);
    sender_too_large(w, target, 2, MPI_INT, 2);
    sender_too_large(w, target, 1, three, 3);
    sender_too_large(w, target, 2, three, 6);
    MPI_Type_free(&three);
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
