#include "misuse.h"

access_t ints_at(int target, MPI_Aint at, int count)
{
    return (access_t){target, at, count, MPI_INT, count};
}

window window_returning_errors(int flavor, size_t bytes)
{
    window w = window_open(flavor, bytes, MPI_COMM_WORLD);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    return w;
}

void check_refused(MPI_Win win, access_t access, int class, const char *file, int line)
{
    int in[MISUSE_INTS], out[MISUSE_INTS];
    MPI_Request request;
    memset(in, FILLER, sizeof in);
    memset(out, FILLER, sizeof out);
#define IN in, access.ints, MPI_INT
#define OUT out, access.ints, MPI_INT
#define TO access.target, access.at, access.count, access.type
#define REFUSED(call, ...) check_equal(class_of(call(__VA_ARGS__)), class, #call, file, line)
    REFUSED(MPI_Put, IN, TO, win);
    REFUSED(MPI_Get, OUT, TO, win);
    REFUSED(MPI_Accumulate, IN, TO, MPI_SUM, win);
    REFUSED(MPI_Accumulate, IN, TO, MPI_REPLACE, win);
    REFUSED(MPI_Get_accumulate, IN, OUT, TO, MPI_SUM, win);
    REFUSED(MPI_Get_accumulate, IN, OUT, TO, MPI_NO_OP, win);
    REFUSED(MPI_Rput, IN, TO, win, &request);
    REFUSED(MPI_Rget, OUT, TO, win, &request);
    REFUSED(MPI_Raccumulate, IN, TO, MPI_SUM, win, &request);
    REFUSED(MPI_Rget_accumulate, IN, OUT, TO, MPI_SUM, win, &request);
    if (1 == access.ints && 1 == access.count && MPI_INT == access.type) {
        const int zero = 0;
        REFUSED(MPI_Fetch_and_op, in, out, MPI_INT, access.target, access.at, MPI_SUM, win);
        REFUSED(MPI_Compare_and_swap, in, &zero, out, MPI_INT, access.target, access.at, win);
    }
#undef IN
#undef OUT
#undef TO
#undef REFUSED
    check_equal(bytes_other_than(FILLER, out, sizeof out), 0, "result bytes written", file, line);
}
