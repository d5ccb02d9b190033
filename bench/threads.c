/* Message rate under MPI_THREAD_MULTIPLE: threads of one rank issue batches of 8-byte operations
 * on one window, each to words of its own, and flush after each batch.
 *
 * The kernels are put_Nt, get_Nt and acc_Nt for N threads. The figure is the elapsed time over the
 * operations of all threads, so 1000 over it is the rate in millions a second. */
#define _POSIX_C_SOURCE 200809L
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { MOST_THREADS = 4, BATCH = 64, ORIGIN = 0, TARGET = 1 };
/* Several of the scheduler's time slices, since threads may outnumber cores. */
static const double ROUND_SECONDS = 0.02;

typedef enum { PUT, GET, ACCUMULATE, OPERATIONS } operation_t;
static const char *const operation_names[] = {"put", "get", "acc"};

typedef struct {
    bench_window_t window;
    operation_t operation;
    int threads;
    long batches; /* made by each thread so far */
    bool right;
} rate_t;

typedef struct {
    const rate_t *rate;
    pthread_t thread;
    MPI_Aint first_word;
    long batches;
    bool right;
} worker_t;

static void issue(const rate_t *rate, double *word, MPI_Aint where)
{
    MPI_Win win = rate->window.win;
    if (PUT == rate->operation) {
        MPI_Put(word, 1, MPI_DOUBLE, TARGET, where, 1, MPI_DOUBLE, win);
    } else if (GET == rate->operation) {
        MPI_Get(word, 1, MPI_DOUBLE, TARGET, where, 1, MPI_DOUBLE, win);
    } else {
        MPI_Accumulate(word, 1, MPI_DOUBLE, TARGET, where, 1, MPI_DOUBLE, MPI_SUM, win);
    }
}

static void *work(void *argument)
{
    worker_t *worker = argument;
    const rate_t *rate = worker->rate;
    double words[BATCH];
    bool right = true;
    for (long batch = 0; batch < worker->batches; batch++) {
        for (int i = 0; i < BATCH; i++) {
            words[i] = GET != rate->operation;
            issue(rate, &words[i], worker->first_word + i);
        }
        MPI_Win_flush(TARGET, rate->window.win);
        for (int i = 0; i < BATCH; i++) {
            right &= 1 == words[i];
        }
    }
    worker->right = right;
    return NULL;
}

static void run_workers(rate_t *rate, long batches)
{
    worker_t workers[MOST_THREADS];
    int threads = rate->threads;
    for (int i = 0; i < threads; i++) {
        workers[i]
            = (worker_t){.rate = rate, .first_word = (MPI_Aint) i * BATCH, .batches = batches};
        if (0 != pthread_create(&workers[i].thread, NULL, work, &workers[i])) {
            fprintf(stderr, "cannot start a thread\n");
            MPI_Abort(MPI_COMM_WORLD, 2);
        }
    }
    for (int i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        rate->right &= workers[i].right;
    }
}

static void run_batches(void *state, long count)
{
    rate_t *rate = state;
    rate->batches += count;
    if (ORIGIN == bench_rank) {
        run_workers(rate, count);
        MPI_Send(NULL, 0, MPI_BYTE, TARGET, 0, MPI_COMM_WORLD);
        return;
    }
    /* The target keeps polling, but gives way to any worker that shares its core. */
    for (int done = 0; !done; sched_yield()) {
        MPI_Iprobe(ORIGIN, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
    }
    MPI_Recv(NULL, 0, MPI_BYTE, ORIGIN, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static bool target_is_right(const rate_t *rate)
{
    const double *words = rate->window.memory;
    double expected = ACCUMULATE == rate->operation ? (double) rate->batches : 1;
    bool right = true;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, rate->window.win);
    for (int i = 0; i < rate->threads * BATCH; i++) {
        right &= words[i] == expected;
    }
    MPI_Win_unlock(TARGET, rate->window.win);
    return right;
}

static void measure(rate_t *rate)
{
    char kernel[32];
    snprintf(kernel, sizeof kernel, "%s_%dt", operation_names[rate->operation], rate->threads);
    if (!bench_chosen(kernel)) {
        return;
    }
    rate->batches = 0;
    rate->right = true;
    bench_fill_window(&rate->window, GET == rate->operation);
    MPI_Win_lock_all(0, rate->window.win);
    double seconds = bench_measure(run_batches, rate, ROUND_SECONDS);
    MPI_Win_unlock_all(rate->window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    bench_report(kernel, seconds / (rate->threads * BATCH),
                 TARGET == bench_rank ? target_is_right(rate) : rate->right);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, MPI_THREAD_MULTIPLE);
    rate_t rate = {.window = bench_open_window(sizeof(double) * MOST_THREADS * BATCH)};
    for (rate.operation = PUT; rate.operation < OPERATIONS; rate.operation++) {
        for (rate.threads = 1; rate.threads <= MOST_THREADS; rate.threads *= 2) {
            measure(&rate);
        }
    }
    bench_close_window(&rate.window);
    return bench_finish();
}
