/* ranks: 2 */
/* setups: sim-full */
/* mca: */
/* mca: osc_rdma_locking_mode=on_demand */
/* The number of network operations that each basic call takes. docs/performance.md has the table.
 */
#include <dlfcn.h>

#include "../simnic/probe.h"
#include "support.h"

enum { WORDS = 1 << 17, TARGET = 1, BLOCKS = 100 };

static const sim_probe_t *probe;
static int64_t source[WORDS], result[WORDS];
static MPI_Win win;

#define CHECK_COST(calls, expected)                                                              \
    do {                                                                                         \
        const uint64_t before = sim_probe_operations(probe);                                     \
        calls;                                                                                   \
        check_equal(sim_probe_operations(probe) - before, expected, #calls, __FILE__, __LINE__); \
    } while (0)

static void flush(void)
{
    MPI_Win_flush(TARGET, win);
}

static void put(int count, MPI_Aint at)
{
    MPI_Put(source, count, MPI_INT64_T, TARGET, at, count, MPI_INT64_T, win);
    flush();
}

static void get(int count)
{
    MPI_Get(result, count, MPI_INT64_T, TARGET, 0, count, MPI_INT64_T, win);
    flush();
}

static void accumulate(int count, MPI_Op op)
{
    MPI_Accumulate(source, count, MPI_INT64_T, TARGET, 0, count, MPI_INT64_T, op, win);
    flush();
}

static void fetch_and_op(MPI_Op op)
{
    MPI_Fetch_and_op(source, result, MPI_INT64_T, TARGET, 0, op, win);
    flush();
}

static void compare_and_swap(void)
{
    MPI_Compare_and_swap(&source[0], &source[1], result, MPI_INT64_T, TARGET, 0, win);
    flush();
}

static void transfers(void)
{
    MPI_Datatype strided = committed_vector(BLOCKS, 1, 2, MPI_INT64_T);
    CHECK_COST(flush(), 0);
    CHECK_COST(put(1, 0), 1);
    CHECK_COST(put(WORDS, 0), 1);
    CHECK_COST(get(1), 1);
    CHECK_COST(get(WORDS), 1);
    CHECK_COST(MPI_Get(result, BLOCKS, MPI_INT64_T, TARGET, 0, 1, strided, win); flush(), 1);
    CHECK_COST(MPI_Put(source, BLOCKS, MPI_INT64_T, TARGET, 0, 1, strided, win); flush(), BLOCKS);
    CHECK_COST(MPI_Put(source, 1, strided, TARGET, 0, BLOCKS, MPI_INT64_T, win); flush(), 1);
    MPI_Type_free(&strided);
}

/* Calls on single words, `step` words apart, and one flush. With no op they are gets. */
static void burst(int step, MPI_Op op)
{
    for (long i = 0; i < BLOCKS; i++) {
        if (MPI_OP_NULL == op) {
            MPI_Get(&result[i], 1, MPI_INT64_T, TARGET, 8 * step * i, 1, MPI_INT64_T, win);
        } else {
            MPI_Accumulate(source, 1, MPI_INT64_T, TARGET, 8 * step * i, 1, MPI_INT64_T, op, win);
        }
    }
    flush();
}

static void adjoining_puts(void)
{
    for (long i = 0; i < BLOCKS; i++) {
        MPI_Put(source, 1, MPI_INT64_T, TARGET, 8 * i, 1, MPI_INT64_T, win);
    }
    flush();
}

/* The first call of each goes by itself. A NIC has no product, so that takes a read and swaps. */
static void bursts(void)
{
    CHECK_COST(adjoining_puts(), 2);
    CHECK_COST(burst(1, MPI_OP_NULL), 2);
    CHECK_COST(burst(1000, MPI_OP_NULL), BLOCKS);
    CHECK_COST(burst(1, MPI_SUM), BLOCKS);
    CHECK_COST(burst(0, MPI_SUM), 2);
    CHECK_COST(burst(1, MPI_PROD), 1 + 1 + (BLOCKS - 1));
}

/* Taking and releasing the accumulate lock are `lock` operations. */
static void words(int lock)
{
    CHECK_COST(accumulate(1, MPI_SUM), lock + 1);
    CHECK_COST(fetch_and_op(MPI_SUM), lock + 1);
    CHECK_COST(fetch_and_op(MPI_NO_OP), lock + 1);
    CHECK_COST(compare_and_swap(), lock + 1);
    CHECK_COST(fetch_and_op(MPI_PROD), lock + 1); /* from the value that was seen last */
    CHECK_COST(accumulate(4, MPI_SUM), lock + 4);
}

static void arrays(int lock)
{
    CHECK_COST(accumulate(1000, MPI_SUM), lock + 2);
    CHECK_COST(accumulate(1000, MPI_REPLACE), lock + 1);
}

/* A window is lock-free until its first array, and again after a long run of words. */
static void both_modes(void)
{
    enum { ENROLMENT = 1, LOCK = 2, LONG_RUN = 40 };
    CHECK_COST(accumulate(1, MPI_SUM), ENROLMENT + LOCK + 1);
    words(0);
    bursts();
    accumulate(1000, MPI_SUM);
    arrays(LOCK);
    words(LOCK);
    for (int i = 0; i < LONG_RUN; i++) {
        accumulate(1, MPI_SUM);
    }
    words(0);
}

static bool is_two_level(void)
{
    int provided, index, count, mode = -1;
    MPI_T_cvar_handle handle;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
    CHECK(MPI_T_cvar_get_index("osc_rdma_locking_mode", &index), MPI_SUCCESS);
    MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
    CHECK(MPI_T_cvar_read(handle, &mode), MPI_SUCCESS);
    MPI_T_cvar_handle_free(&handle);
    MPI_T_finalize();
    return 0 == mode;
}

static void lock_put_unlock(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win);
    MPI_Put(source, 1, MPI_INT64_T, TARGET, 0, 1, MPI_INT64_T, win);
    MPI_Win_unlock(TARGET, win);
}

static void with_no_hint(void)
{
    const bool two_level = is_two_level();
    CHECK_COST(MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, win), 1);
    transfers();
    both_modes();
    CHECK_COST(MPI_Win_unlock(TARGET, win), 1);

    /* Rank 0 is visited once, until the window's first lock_all. */
    CHECK_COST(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win), two_level ? 2 : 1);
    words(0);
    arrays(0);
    CHECK_COST(MPI_Win_unlock(TARGET, win), 1);
    CHECK_COST(lock_put_unlock(), 3);

    MPI_Win_lock_all(0, win);
    MPI_Win_unlock_all(win);
    CHECK_COST(lock_put_unlock(), two_level ? 5 : 3);
    CHECK_COST(MPI_Win_lock_all(0, win), 1);
    CHECK_COST(put(1, 0), two_level ? 1 : 2);
    CHECK_COST(MPI_Win_unlock_all(win), two_level ? 1 : 2);
    CHECK_COST(MPI_Win_lock_all(MPI_MODE_NOCHECK, win); MPI_Win_unlock_all(win), 0);
}

static void with_single_intrinsic(void)
{
    acquire(MPI_LOCK_SHARED, TARGET, win);
    words(0);
    CHECK_COST(accumulate(BLOCKS, MPI_SUM), BLOCKS);
    words(0);
    MPI_Win_unlock(TARGET, win);
}

static void with_same_op(void)
{
    acquire(MPI_LOCK_SHARED, TARGET, win);
    accumulate(1000, MPI_SUM);
    CHECK_COST(fetch_and_op(MPI_SUM), 3);
    CHECK_COST(fetch_and_op(MPI_NO_OP), 1);
    CHECK_COST(compare_and_swap(), 1);
    MPI_Win_unlock(TARGET, win);
}

static void active_target(void)
{
    MPI_Group other = group_of_rank(1 - world_rank());
    CHECK_COST(MPI_Win_fence(MPI_MODE_NOSUCCEED, win), 1);
    CHECK_COST(MPI_Win_post(other, 0, win), 1);
    CHECK_COST(MPI_Win_start(other, 0, win), 0);
    CHECK_COST(MPI_Win_complete(win), 1);
    CHECK_COST(MPI_Win_wait(win), 0);
    MPI_Group_free(&other);
}

static void on_a_window(const char *key, const char *value, void (*calls)(void))
{
    MPI_Info info;
    int64_t *base;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_Win_allocate(sizeof source, 1, info, MPI_COMM_WORLD, &base, &win);
    MPI_Info_free(&info);
    base[0] = 1;
    active_target();
    if (0 == world_rank()) {
        calls();
    }
    MPI_Win_free(&win);
}

static void on_a_dynamic_window(void)
{
    window w = window_open(DYNAMIC, sizeof(int64_t), MPI_COMM_WORLD);
    win = w.win;
    if (0 == w.rank) {
        acquire(MPI_LOCK_SHARED, TARGET, win);
        put(1, w.at[TARGET]);
        CHECK_COST(put(1, w.at[TARGET]), 2);
        MPI_Win_unlock(TARGET, win);
    }
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    probe = dlsym(RTLD_DEFAULT, SIM_PROBE_SYMBOL);
    CHECK(NULL != probe, true);
    for (int i = 0; i < WORDS; i++) {
        source[i] = 3;
    }
    on_a_window("no_locks", "false", with_no_hint);
    on_a_window("acc_single_intrinsic", "true", with_single_intrinsic);
    on_a_window("accumulate_ops", "same_op", with_same_op);
    on_a_dynamic_window();
    MPI_Finalize();
    return 0;
}
