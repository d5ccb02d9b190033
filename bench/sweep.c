/* One put, get or accumulate and its flush, at each power of two from 8 bytes to 16 MiB.
 * The kernels are put_BYTES, get_BYTES and acc_BYTES. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_WORDS = 1 << 21, ORIGIN = 0, TARGET = 1 };
static const double ROUND_SECONDS = 0.002;

typedef enum { PUT, GET, ACCUMULATE, OPERATIONS } operation_t;
static const char *const operation_names[] = {"put", "get", "acc"};

typedef struct {
    bench_window_t window;
    double *buffer;
    operation_t operation;
    int words;
    long steps;
} sweep_t;

static void transfer(void *state, long count)
{
    sweep_t *sweep = state;
    MPI_Win win = sweep->window.win;
    int words = sweep->words;
    sweep->steps += count;
    for (long i = 0; ORIGIN == bench_rank && i < count; i++) {
        if (PUT == sweep->operation) {
            MPI_Put(sweep->buffer, words, MPI_DOUBLE, TARGET, 0, words, MPI_DOUBLE, win);
        } else if (GET == sweep->operation) {
            MPI_Get(sweep->buffer, words, MPI_DOUBLE, TARGET, 0, words, MPI_DOUBLE, win);
        } else {
            MPI_Accumulate(sweep->buffer, words, MPI_DOUBLE, TARGET, 0, words, MPI_DOUBLE, MPI_SUM,
                           win);
        }
        MPI_Win_flush(TARGET, win);
    }
}

static bool is_source(const sweep_t *sweep)
{
    return bench_rank == (GET == sweep->operation ? TARGET : ORIGIN);
}

static double *own_words(const sweep_t *sweep)
{
    return ORIGIN == bench_rank ? sweep->buffer : sweep->window.memory;
}

/* The source counts 1, 2, 3...; the destination is zero. Both go one word past the transfer. */
static void prepare(const sweep_t *sweep)
{
    double *words = own_words(sweep);
    double scale = is_source(sweep);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, bench_rank, 0, sweep->window.win);
    for (int i = 0; i <= sweep->words; i++) {
        words[i] = scale * (i + 1);
    }
    MPI_Win_unlock(bench_rank, sweep->window.win);
    MPI_Barrier(MPI_COMM_WORLD);
}

static bool arrived_exactly(const sweep_t *sweep)
{
    const double *words = own_words(sweep);
    double scale = ACCUMULATE == sweep->operation ? (double) sweep->steps : 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, bench_rank, 0, sweep->window.win);
    bool right = 0 == words[sweep->words];
    for (int i = 0; i < sweep->words; i++) {
        right &= words[i] == scale * (i + 1);
    }
    MPI_Win_unlock(bench_rank, sweep->window.win);
    return right;
}

static void measure(sweep_t *sweep)
{
    char kernel[32];
    snprintf(kernel, sizeof kernel, "%s_%d", operation_names[sweep->operation], 8 * sweep->words);
    if (!bench_chosen(kernel)) {
        return;
    }
    sweep->steps = 0;
    prepare(sweep);
    MPI_Win_lock_all(0, sweep->window.win);
    double seconds = bench_measure(transfer, sweep, ROUND_SECONDS);
    MPI_Win_unlock_all(sweep->window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    bench_report(kernel, seconds, is_source(sweep) || arrived_exactly(sweep));
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, MPI_THREAD_SINGLE);
    size_t bytes = sizeof(double) * (MOST_WORDS + 8);
    sweep_t sweep = {.window = bench_open_window(bytes), .buffer = bench_allocate(bytes)};
    for (sweep.operation = PUT; sweep.operation < OPERATIONS; sweep.operation++) {
        for (sweep.words = 1; sweep.words <= MOST_WORDS; sweep.words *= 2) {
            measure(&sweep);
        }
    }
    bench_close_window(&sweep.window);
    free(sweep.buffer);
    return bench_finish();
}
