/* What the small benchmark programs on two ranks share. Plain MPI, any implementation.
 *
 * Each runs as "PROGRAM allocate|create [KERNEL...]" and, like the yardstick, prints
 * "KERNEL NANOSECONDS", or "KERNEL wrong" and then fails the run. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#include "timing.h"

extern int bench_rank, bench_size;

/* A window over MPI_COMM_WORLD, of the flavor on the command line, in units of 8 bytes. */
typedef struct {
    MPI_Win win;
    void *memory;
    size_t bytes;
} bench_window_t;

/* Makes `count` steps of a kernel. Every rank calls it with the same count. */
typedef void bench_steps_t(void *state, long count);

void bench_start(int argc, char **argv, int thread_level);
/* Returns the program's exit status. */
int bench_finish(void);
bool bench_chosen(const char *kernel);

/* Zeroed memory; running out of it ends the job. */
void *bench_allocate(size_t bytes);
/* Collective. The window starts as zeros. */
bench_window_t bench_open_window(size_t bytes);
void bench_close_window(bench_window_t *window);
/* Collective, outside any epoch: sets every double of each rank's own part. */
void bench_fill_window(const bench_window_t *window, double value);

/* Collective: the slowest rank's seconds for `count` steps. A rank with none waits inside MPI. */
double bench_round(bench_steps_t *steps, void *state, long count);
/* Collective: the seconds of one step, as the median of five rounds of about `round_seconds`. */
double bench_measure(bench_steps_t *steps, void *state, double round_seconds);
/* Collective: prints the kernel's line, which says "wrong" unless `right` holds on every rank. */
void bench_report(const char *kernel, double seconds, bool right);

#endif
