#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int bench_rank, bench_size;
static bool allocate_flavor, any_wrong;
static char **chosen;
static int chosen_count;

static _Noreturn void give_up(const char *why)
{
    fprintf(stderr, "%s\n", why);
    MPI_Abort(MPI_COMM_WORLD, 2);
    abort();
}

void bench_start(int argc, char **argv, int thread_level)
{
    int provided;
    MPI_Init_thread(&argc, &argv, thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &bench_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &bench_size);
    if (provided < thread_level) {
        give_up("this MPI lacks the thread level that the benchmark needs");
    }
    const char *flavor = argc > 1 ? argv[1] : "";
    allocate_flavor = 0 == strcmp(flavor, "allocate");
    if (2 != bench_size || (!allocate_flavor && 0 != strcmp(flavor, "create"))) {
        give_up("usage: mpirun -n 2 PROGRAM allocate|create [KERNEL...]");
    }
    chosen = argv + 2;
    chosen_count = argc - 2;
}

int bench_finish(void)
{
    MPI_Finalize();
    return any_wrong;
}

bool bench_chosen(const char *kernel)
{
    for (int i = 0; i < chosen_count; i++) {
        if (0 == strcmp(kernel, chosen[i])) {
            return true;
        }
    }
    return 0 == chosen_count;
}

void *bench_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (NULL == memory) {
        give_up("out of memory");
    }
    return memory;
}

bench_window_t bench_open_window(size_t bytes)
{
    bench_window_t window = {.bytes = bytes};
    if (allocate_flavor) {
        MPI_Win_allocate((MPI_Aint) bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &window.memory,
                         &window.win);
    } else {
        window.memory = bench_allocate(bytes);
        MPI_Win_create(window.memory, (MPI_Aint) bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD,
                       &window.win);
    }
    bench_fill_window(&window, 0);
    return window;
}

void bench_close_window(bench_window_t *window)
{
    MPI_Win_free(&window->win);
    if (!allocate_flavor) {
        free(window->memory);
    }
}

void bench_fill_window(const bench_window_t *window, double value)
{
    double *words = window->memory;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, bench_rank, 0, window->win);
    for (size_t i = 0; i < window->bytes / sizeof(double); i++) {
        words[i] = value;
    }
    MPI_Win_unlock(bench_rank, window->win);
    MPI_Barrier(MPI_COMM_WORLD);
}

double bench_round(bench_steps_t *steps, void *state, long count)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = bench_now();
    steps(state, count);
    double seconds = bench_now() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

double bench_measure(bench_steps_t *steps, void *state, double round_seconds)
{
    bench_round(steps, state, 1); /* first contact and page faults are not the kernel's cost */
    long count = 1;
    double seconds[BENCH_ROUNDS];
    /* Two rounds must be long enough. Judged by one that was descheduled, the rest would be so
     * short as to time little but the barrier. */
    for (int done = 0; done < BENCH_ROUNDS;) {
        seconds[done] = bench_round(steps, state, count);
        if (seconds[done] < round_seconds / 2 && done < 2) {
            count *= 2;
            done = 0;
        } else {
            done++;
        }
    }
    return bench_median(seconds) / (double) count;
}

void bench_report(const char *kernel, double seconds, bool right)
{
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
    any_wrong |= !right;
    if (0 == bench_rank) {
        bench_print(kernel, seconds, right);
    }
}
