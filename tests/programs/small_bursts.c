/* ranks: 4 */
/* mca: */
/* mca: osc_rdma_acc_single_intrinsic=1 */
/* Long bursts of small calls with no flush between them, which the paths queue and merge: gets in
 * any order, puts that adjoin, and one-element accumulates whose order matters. */
#include "random.h"
#include "support.h"

enum { BYTES = 200000, CALLS = 1500, LONGEST = 40, WORDS = 300, RANKS = 4 };

static unsigned char pattern(int rank, int offset)
{
    return (unsigned char) scramble((uint64_t) rank * BYTES + (uint64_t) offset);
}

static void fill(window *w, bool with_pattern)
{
    local_begin(w);
    for (int i = 0; i < BYTES; i++) {
        ((unsigned char *) w->base)[i] = with_pattern ? pattern(w->rank, i) : 0;
    }
    local_end(w);
}

/* Runs of neighbours, and jumps within `reach`, on two targets. Each result has a gap after it. */
static void gets(window *w, random_t *random, int reach)
{
    static unsigned char results[CALLS * (LONGEST + 1)], expected[sizeof results];
    memset(results, 0, sizeof results);
    memset(expected, 0, sizeof expected);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0, used = 0, at = 0, target = 0; i < CALLS; i++) {
        const int length = random_size(random, LONGEST);
        if (one_in(random, 2) || at + length > BYTES) {
            target = (w->rank + 1 + random_below(random, 2)) % RANKS;
            at = BYTES - length - random_below(random, reach);
            used++;
        }
        MPI_Get(results + used, length, MPI_BYTE, target, w->at[target] + at, length, MPI_BYTE,
                w->win);
        for (int k = 0; k < length; k++) {
            expected[used++] = pattern(target, at++);
        }
    }
    MPI_Win_flush_local_all(w->win);
    CHECK(0 == memcmp(results, expected, sizeof results), true);
    MPI_Win_unlock_all(w->win);
}

/* Every rank makes the same calls on the next, so it knows what to find. */
static void puts_with_gaps(window *w, random_t *random, int unit)
{
    static unsigned char expected[BYTES];
    const int target = (w->rank + 1) % RANKS;
    memset(expected, 0, BYTES);
    fill(w, false);
    MPI_Win_fence(0, w->win);
    for (int at = 0, i = 0; i < CALLS; i++) {
        const int length = unit * random_size(random, LONGEST / unit);
        at += one_in(random, 200) ? unit : 0;
        random_fill(random, expected + at, (size_t) length);
        MPI_Put(expected + at, length, MPI_BYTE, target, w->at[target] + at, length, MPI_BYTE,
                w->win);
        at += length;
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    CHECK(0 == memcmp(w->base, expected, BYTES), true);
}

static void ordered_accumulates(window *w, random_t *random, int lock_type)
{
    static int32_t operands[CALLS], expected[WORDS];
    const MPI_Op ops[] = {MPI_SUM, MPI_REPLACE, MPI_MAX, MPI_BXOR};
    const int target = (w->rank + 1) % RANKS;
    memset(expected, 0, sizeof expected);
    fill(w, false);
    MPI_Win_lock(lock_type, target, 0, w->win);
    for (int i = 0; i < CALLS; i++) {
        const int word = random_size(random, WORDS) - 1, op = random_below(random, 4);
        const int32_t old = expected[word], value = operands[i] = random_below(random, 1000);
        const int32_t outcomes[] = {old + value, value, old > value ? old : value, old ^ value};
        expected[word] = outcomes[op];
        MPI_Accumulate(&operands[i], 1, MPI_INT32_T, target, w->at[target] + 4L * word, 1,
                       MPI_INT32_T, ops[op], w->win);
        if (one_in(random, 400)) {
            int32_t seen = -1;
            MPI_Fetch_and_op(NULL, &seen, MPI_INT32_T, target, w->at[target] + 4L * word, MPI_NO_OP,
                             w->win);
            MPI_Win_flush(target, w->win);
            CHECK(seen, expected[word]);
        }
    }
    MPI_Win_unlock(target, w->win);
    local_begin(w);
    CHECK(0 == memcmp(w->base, expected, sizeof expected), true);
    local_end(w);
}

/* All ranks add to the same words of all ranks, now and then by a whole array. */
static void contended_sums(window *w, random_t *random, MPI_Datatype type, const void *ones)
{
    int added[RANKS][WORDS] = {0};
    fill(w, false);
    MPI_Win_lock_all(0, w->win);
    for (int i = 0; i < CALLS; i++) {
        const int target = random_below(random, RANKS), count = one_in(random, 50) ? WORDS : 1;
        const int first = random_below(random, WORDS - count + 1);
        MPI_Accumulate(ones, count, type, target, w->at[target] + 8L * first, count, type, MPI_SUM,
                       w->win);
        for (int k = 0; k < count; k++) {
            added[target][first + k]++;
        }
    }
    MPI_Win_unlock_all(w->win);
    MPI_Allreduce(MPI_IN_PLACE, added, RANKS * WORDS, MPI_INT, MPI_SUM, w->comm);
    local_begin(w);
    for (int i = 0; i < WORDS; i++) {
        CHECK(MPI_DOUBLE == type ? ((double *) w->base)[i] : (double) ((int64_t *) w->base)[i],
              added[w->rank][i]);
    }
    local_end(w);
}

int main(void)
{
    static double real_ones[WORDS];
    static int64_t whole_ones[WORDS];
    for (int i = 0; i < WORDS; i++) {
        real_ones[i] = 1;
        whole_ones[i] = 1;
    }
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, BYTES, MPI_COMM_WORLD);
        random_t alike = random_from(1, 0), own = random_from(1, 1 + (uint64_t) w.rank);
        fill(&w, true);
        gets(&w, &own, 3000);
        gets(&w, &own, BYTES - LONGEST);
        puts_with_gaps(&w, &alike, 1);
        puts_with_gaps(&w, &alike, 8);
        ordered_accumulates(&w, &alike, MPI_LOCK_SHARED);
        ordered_accumulates(&w, &alike, MPI_LOCK_EXCLUSIVE);
        contended_sums(&w, &own, MPI_DOUBLE, real_ones);
        contended_sums(&w, &own, MPI_INT64_T, whole_ones);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
