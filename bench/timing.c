#define _POSIX_C_SOURCE 200809L
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

double bench_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double) time.tv_sec + 1e-9 * (double) time.tv_nsec;
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *) left, b = *(const double *) right;
    return (a > b) - (a < b);
}

double bench_median(double seconds[BENCH_ROUNDS])
{
    qsort(seconds, BENCH_ROUNDS, sizeof seconds[0], ascending);
    return seconds[BENCH_ROUNDS / 2];
}

void bench_print(const char *kernel, double seconds, bool right)
{
    if (right) {
        printf("%s %.1f\n", kernel, 1e9 * seconds);
    } else {
        printf("%s wrong\n", kernel);
    }
    fflush(stdout);
}
