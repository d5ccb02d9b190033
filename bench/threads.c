/* Message rate under MPI_THREAD_MULTIPLE: threads of one rank issue batches of 8-byte operations
 * on one window, each to words of its own, and flush after each batch.
 *
 * The kernels are put_Nt, get_Nt and acc_Nt for N threads. The figure is the elapsed time over the
 * operations of all threads, so 1000 over it is the rate in millions a second. */
#define _GNU_SOURCE
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>

enum { MOST_THREADS = 4, BATCH = 64, ORIGIN = 0, TARGET = 1 };
/* Threads may outnumber cores, so they run for a set time, of many of the scheduler's slices. */
static const double SECONDS = 0.06;

typedef enum { PUT, GET, ACCUMULATE, OPERATIONS } operation_t;
static const char *const operation_names[] = {"put", "get", "acc"};

typedef struct {
    bench_window_t window;
    operation_t operation;
    int threads;
    double deadline;
    long batches[MOST_THREADS];
    bool right;
} rate_t;

typedef struct {
    const rate_t *rate;
    pthread_t thread;
    int index;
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

/* Deals the rank's cores out in turn: in so short a run, the scheduler may never spread threads. */
static void take_core(int index)
{
    cpu_set_t allowed, own;
    if (0 != sched_getaffinity(0, sizeof allowed, &allowed)) {
        return;
    }
    int skip = index % CPU_COUNT(&allowed), cpu = 0;
    while (!CPU_ISSET(cpu, &allowed) || skip-- > 0) {
        cpu++;
    }
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static void *work(void *argument)
{
    worker_t *worker = argument;
    const rate_t *rate = worker->rate;
    take_core(worker->index);
    double words[BATCH];
    bool right = true;
    long batches = 0;
    for (; 0 == batches || bench_now() < rate->deadline; batches++) {
        for (int i = 0; i < BATCH; i++) {
            words[i] = GET != rate->operation;
            issue(rate, &words[i], worker->index * BATCH + i);
        }
        MPI_Win_flush(TARGET, rate->window.win);
        for (int i = 0; i < BATCH; i++) {
            right &= 1 == words[i];
        }
    }
    worker->batches = batches;
    worker->right = right;
    return NULL;
}

/* Returns the seconds for one operation. */
static double run_workers(rate_t *rate)
{
    worker_t workers[MOST_THREADS];
    int threads = rate->threads;
    double start = bench_now();
    rate->deadline = start + SECONDS;
    for (int i = 0; i < threads; i++) {
        workers[i] = (worker_t){.rate = rate, .index = i};
        if (0 != pthread_create(&workers[i].thread, NULL, work, &workers[i])) {
            fprintf(stderr, "cannot start a thread\n");
            MPI_Abort(MPI_COMM_WORLD, 2);
        }
    }
    long batches = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        rate->right &= workers[i].right;
        rate->batches[i] = workers[i].batches;
        batches += workers[i].batches;
    }
    return (bench_now() - start) / (double) (batches * BATCH);
}

/* The target keeps polling, but gives way to any worker that shares its core. */
static void await_batch_counts(rate_t *rate)
{
    for (int done = 0; !done; sched_yield()) {
        MPI_Iprobe(ORIGIN, 0, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
    }
    MPI_Recv(rate->batches, MOST_THREADS, MPI_LONG, ORIGIN, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static bool target_is_right(const rate_t *rate)
{
    const double *words = rate->window.memory;
    bool right = true;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, rate->window.win);
    for (int i = 0; i < rate->threads * BATCH; i++) {
        long additions = rate->batches[i / BATCH];
        right &= words[i] == (ACCUMULATE == rate->operation ? (double) additions : 1);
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
    double seconds = 0, word;
    rate->right = true;
    bench_fill_window(&rate->window, GET == rate->operation);
    if (ORIGIN == bench_rank) {
        MPI_Win_lock_all(0, rate->window.win);
        /* First contact is not the kernel's cost. */
        MPI_Get(&word, 1, MPI_DOUBLE, TARGET, 0, 1, MPI_DOUBLE, rate->window.win);
        MPI_Win_flush(TARGET, rate->window.win);
        seconds = run_workers(rate);
        MPI_Win_unlock_all(rate->window.win);
        MPI_Send(rate->batches, MOST_THREADS, MPI_LONG, TARGET, 0, MPI_COMM_WORLD);
    } else {
        await_batch_counts(rate);
        rate->right = target_is_right(rate);
    }
    bench_report(kernel, seconds, rate->right);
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
