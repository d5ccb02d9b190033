/* ranks: 2 */
/* setups: node tcp sim-full */
/* mca: osc_rdma_lenient=0 */
/* expect-output: info key: same_size */
/* expect-output: "perhaps" */
/* expect-output: info key: accumulate_ordering */
/* Info keys are read as people type them, reported with the value in effect, and warned about by
 * name if they are bad. Only no_locks can be changed later. */
#include "support.h"

static void check_value(MPI_Win win, const char *key, const char *expected)
{
    check_text(info_value(win, key).text, expected, key, __FILE__, __LINE__);
}

static MPI_Win window_with(const char *key, const char *value)
{
    MPI_Win win;
    void *base;
    MPI_Info info = info_with(key, value);
    MPI_Win_allocate(8, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    return win;
}

static void check_read_as(const char *key, const char *typed, const char *expected)
{
    MPI_Win win = window_with(key, typed);
    check_value(win, key, expected);
    MPI_Win_free(&win);
}

/* Open MPI has a spelling of its own, which it reads before any component does. */
static void check_other_spelling(const char *typed, const char *expected)
{
    MPI_Win win = window_with("accumulate_order", typed);
    check_value(win, "accumulate_ordering", expected);
    MPI_Win_free(&win);
}

static void set(MPI_Win win, const char *key, const char *value)
{
    MPI_Info info = info_with(key, value);
    CHECK(MPI_Win_set_info(win, info), MPI_SUCCESS);
    MPI_Info_free(&info);
}

static void check_defaults_and_changes(void)
{
    MPI_Win win = window_with("unknown", "anything");
    check_value(win, "no_locks", "false");
    check_value(win, "accumulate_ordering", "rar,raw,war,waw");
    check_value(win, "accumulate_ops", "same_op_no_op");
    check_value(win, "same_disp_unit", "false");

    /* Whatever a component answers, Open MPI 4.1 reports the text last given to MPI_Win_set_info.
     */
    const bool echoes = OMPI_MAJOR_VERSION < 5;
    set(win, "acc_single_intrinsic", "true");
    check_value(win, "acc_single_intrinsic", echoes ? "true" : "false");

    set(win, "no_locks", "TRUE");
    check_value(win, "no_locks", echoes ? "TRUE" : "true");
    CHECK_CLASS(MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win), MPI_ERR_RMA_SYNC);
    CHECK_CLASS(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    set(win, "no_locks", "0");
    check_value(win, "no_locks", echoes ? "0" : "false");
    CHECK(MPI_Win_lock_all(0, win), MPI_SUCCESS);
    CHECK(MPI_Win_unlock_all(win), MPI_SUCCESS);
    MPI_Win_free(&win);
}

static void check_blocking_fence(void)
{
    MPI_Win win = window_with("blocking_fence", "true");
    MPI_Win_fence(0, win);
    if (1 == world_rank()) {
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
    }
    const clock_t before = clock();
    MPI_Win_fence(0, win);
    CHECK_AT_MOST((double) (clock() - before) / CLOCKS_PER_SEC, 0.5);
    MPI_Win_free(&win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    check_read_as("no_locks", "1", "true");
    check_read_as("acc_single_intrinsic", "TRUE", "true");
    check_read_as("same_disp_unit", " Yes ", "true");
    check_read_as("accumulate_ordering", "WAW , rar", "rar,waw");
    check_read_as("accumulate_ordering", "none", "none");
    check_read_as("accumulate_ops", "same_op", "same_op");
    check_read_as("mpi_minimum_memory_alignment", "65536", "65536");
    check_read_as("same_size", "perhaps", "false");
    check_read_as("accumulate_ordering", "none,rar", "rar,raw,war,waw");
    /* A promise counts only if every rank makes it. */
    check_read_as("acc_single_intrinsic", 0 == world_rank() ? "true" : "false", "false");
    check_other_spelling("none", "none");
    check_other_spelling("rar,raw,war,waw", "rar,raw,war,waw");
    check_defaults_and_changes();
    check_blocking_fence();
    MPI_Finalize();
    return 0;
}
