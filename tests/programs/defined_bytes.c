/* ranks: 2 */
/* setups: node */
/* A correct program that initialises no more than it must, and then branches on every byte that it
 * has received. tests/scripts/memcheck runs it under Valgrind. */
#include "support.h"

/* The sizes reach short records, merged ones, and blocks that are copied in halves. */
enum { MOST = 40000, BURST = 5, BUSY_NANOSECONDS = 100000000 };
static const int counts[] = {1, 3, 600, MOST};

/* Its padding is never written. */
typedef struct {
    short value;
    int index;
} pair_t;

typedef struct {
    char *bytes;
    MPI_Win win;
    int peer;
    bool target_is_busy;
} trial_t;

static void *fresh(size_t bytes)
{
    return check_allocated(malloc(bytes));
}

static char *filled(int count)
{
    return memset(fresh((size_t) count), 3, (size_t) count);
}

/* A busy target takes nothing from its mailbox, so the origin copies. */
static void open_epoch(const trial_t *t)
{
    MPI_Win_fence(0, t->win);
    if (t->target_is_busy && 0 == t->peer) {
        nanosleep(&(struct timespec){.tv_nsec = BUSY_NANOSECONDS}, NULL);
    }
}

static void put_and_get(const trial_t *t, int count, int stride)
{
    MPI_Datatype type = committed_vector(count, 1, stride, MPI_CHAR);
    char *sent = filled(count), *got = fresh((size_t) count);
    open_epoch(t);
    MPI_Put(sent, count, MPI_CHAR, t->peer, 1, 1, type, t->win);
    open_epoch(t);
    for (int i = 0; i < count; i++) {
        CHECK(t->bytes[1 + i * stride], 3);
    }
    MPI_Get(got, count, MPI_CHAR, t->peer, 1, 1, type, t->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, t->win);
    CHECK(bytes_other_than(3, got, (size_t) count), 0);
    free(sent);
    free(got);
    MPI_Type_free(&type);
}

static void accumulate_pairs(const trial_t *t, int count)
{
    pair_t *sent = fresh(count * sizeof *sent), *old = fresh(count * sizeof *old);
    const pair_t *mine = (pair_t *) t->bytes;
    for (int i = 0; i < count; i++) {
        sent[i].value = 5;
        sent[i].index = i;
    }
    open_epoch(t);
    MPI_Accumulate(sent, count, MPI_SHORT_INT, t->peer, 0, count, MPI_SHORT_INT, MPI_REPLACE,
                   t->win);
    MPI_Get_accumulate(sent, count, MPI_SHORT_INT, old, count, MPI_SHORT_INT, t->peer, 0, count,
                       MPI_SHORT_INT, MPI_MAXLOC, t->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, t->win);
    for (int i = 0; i < count; i++) {
        CHECK(old[i].value + old[i].index, 5 + i);
        CHECK(mine[i].value + mine[i].index, 5 + i);
    }
    free(sent);
    free(old);
}

static void atomics_under_lock(const trial_t *t)
{
    const char one = 1, expected = 1 + BURST;
    char *old = fresh(BURST + 1);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, t->peer, 0, t->win);
    MPI_Accumulate(&one, 1, MPI_INT8_T, t->peer, 0, 1, MPI_INT8_T, MPI_REPLACE, t->win);
    for (int i = 0; i < BURST; i++) {
        MPI_Fetch_and_op(&one, &old[i], MPI_INT8_T, t->peer, 0, MPI_SUM, t->win);
    }
    MPI_Compare_and_swap(&one, &expected, &old[BURST], MPI_INT8_T, t->peer, 0, t->win);
    MPI_Win_unlock(t->peer, t->win);
    for (int i = 0; i <= BURST; i++) {
        CHECK(old[i], 1 + i);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(t->bytes[0], 1);
    free(old);
}

/* Each step has a window over new memory, so that no earlier one has defined its bytes. */
static void run_step(int step, int count, bool target_is_busy)
{
    const size_t size = (size_t) count * sizeof(pair_t);
    trial_t t = {fresh(size), .peer = 1 - world_rank(), .target_is_busy = target_is_busy};
    MPI_Win_create(t.bytes, (MPI_Aint) size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &t.win);
    if (step < 2) {
        put_and_get(&t, count, 1 + step);
    } else if (2 == step) {
        accumulate_pairs(&t, count);
    } else {
        atomics_under_lock(&t);
    }
    MPI_Win_free(&t.win);
    free(t.bytes);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
        for (int step = 0; step < 4; step++) {
            run_step(step, counts[i], false);
            run_step(step, counts[i], true);
        }
    }
    window w = window_open(DYNAMIC, sizeof(int), MPI_COMM_WORLD);
    check_usable(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
