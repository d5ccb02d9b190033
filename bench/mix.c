/* Accumulates of an array and of one element on the same words, each with its flush. On a NIC the
 * two take different protocols, so this shows what changing between them costs.
 *
 * mix_runs_N: one step is N of one kind and then N of the other. With N = 1 they alternate.
 * mix_rank_each: rank 0 adds to the array while rank 1 adds to its first element. */
#include "harness.h"

#include <stdint.h>

enum { WORDS = 512, ORIGIN = 0, TARGET = 1 };
static const double ROUND_SECONDS = 0.02;

static const struct kernel {
    const char *name;
    int run;
    int rank_of_singles;
} kernels[] = {
    {"mix_runs_1", 1, ORIGIN},
    {"mix_runs_16", 16, ORIGIN},
    {"mix_runs_512", 512, ORIGIN},
    {"mix_rank_each", 1, TARGET},
};

typedef struct {
    const struct kernel *kernel;
    bench_window_t window;
    int64_t ones[WORDS];
    long calls; /* of each kind */
} mix_t;

static void add_run(const mix_t *mix, int words)
{
    for (int i = 0; i < mix->kernel->run; i++) {
        MPI_Accumulate(mix->ones, words, MPI_INT64_T, TARGET, 0, words, MPI_INT64_T, MPI_SUM,
                       mix->window.win);
        MPI_Win_flush(TARGET, mix->window.win);
    }
}

static void add_both_kinds(void *state, long count)
{
    mix_t *mix = state;
    mix->calls += count * mix->kernel->run;
    for (long i = 0; i < count; i++) {
        if (ORIGIN == bench_rank) {
            add_run(mix, WORDS);
        }
        if (mix->kernel->rank_of_singles == bench_rank) {
            add_run(mix, 1);
        }
    }
}

static bool every_call_counted(const mix_t *mix)
{
    const int64_t *words = mix->window.memory;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, mix->window.win);
    bool right = words[0] == 2 * mix->calls;
    for (int i = 1; i < WORDS; i++) {
        right &= words[i] == mix->calls;
    }
    MPI_Win_unlock(TARGET, mix->window.win);
    return right;
}

/* Each has a new window, which remembers nothing of the accumulates before. */
static void measure(const struct kernel *kernel)
{
    mix_t mix = {.kernel = kernel, .window = bench_open_window(sizeof mix.ones)};
    for (int i = 0; i < WORDS; i++) {
        mix.ones[i] = 1;
    }
    MPI_Win_lock_all(0, mix.window.win);
    const double seconds = bench_measure(add_both_kinds, &mix, ROUND_SECONDS);
    MPI_Win_unlock_all(mix.window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    bench_report(kernel->name, seconds, TARGET != bench_rank || every_call_counted(&mix));
    bench_close_window(&mix.window);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, MPI_THREAD_SINGLE);
    for (size_t i = 0; i < sizeof kernels / sizeof kernels[0]; i++) {
        if (bench_chosen(kernels[i].name)) {
            measure(&kernels[i]);
        }
    }
    return bench_finish();
}
