/* ranks: 2 */
/* setups: node tcp sim-full */
/* mca: */
/* mca: osc_rdma_lenient=0 */
/* The info key osc_rdma_lenient overrides the parameter, window by window. With it off, what
 * leniency would carry out is an error. */
#include "support.h"

static void misuse(MPI_Win win, bool lenient)
{
    const int peer = 1 - world_rank();
    const double one = 1, zero = 0;
    const int bytes[2] = {0};
    double former;
    MPI_Datatype duplicate;
    MPI_Type_dup(MPI_DOUBLE, &duplicate);
    MPI_Win_lock_all(0, win);
    CHECK_CLASS(MPI_Compare_and_swap(&one, &zero, &former, MPI_DOUBLE, peer, 0, win),
                lenient ? MPI_SUCCESS : MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Fetch_and_op(&one, &former, duplicate, peer, 0, MPI_SUM, win),
                lenient ? MPI_SUCCESS : MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(bytes, 2, MPI_INT, peer, 1, 1, MPI_DOUBLE, MPI_REPLACE, win),
                lenient ? MPI_SUCCESS : MPI_ERR_TYPE);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&duplicate);

    MPI_Info no_locks = info_with("no_locks", "true");
    MPI_Win_set_info(win, no_locks);
    MPI_Info_free(&no_locks);
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win),
                lenient ? MPI_SUCCESS : MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_unlock(peer, win), lenient ? MPI_SUCCESS : MPI_ERR_RMA_SYNC);

    /* A program that checks for errors gets this one either way. */
    CHECK_CLASS(MPI_Get(&former, 1, MPI_DOUBLE, peer, 0, 1, MPI_DOUBLE, win), MPI_ERR_RMA_SYNC);
}

static void with_key(const char *value, bool lenient)
{
    MPI_Info info = NULL != value ? info_with("osc_rdma_lenient", value) : MPI_INFO_NULL;
    MPI_Win win;
    double *mine;
    MPI_Win_allocate(2 * sizeof(double), sizeof(double), info, MPI_COMM_WORLD, &mine, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_TEXT(info_value(win, "osc_rdma_lenient").text, lenient ? "true" : "false");
    misuse(win, lenient);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    CHECK(mine[0], lenient ? 2 : 0);
    MPI_Win_free(&win);
    if (NULL != value) {
        MPI_Info_free(&info);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    with_key(NULL, !mca_is("osc_rdma_lenient", "0"));
    with_key(" False", false);
    with_key("yes", true);
    MPI_Finalize();
    return 0;
}
