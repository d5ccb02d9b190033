/* How every benchmark program keeps time, and the line that it prints for a kernel. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stdbool.h>

enum { BENCH_ROUNDS = 5 };

double bench_now(void);
/* Sorts them. */
double bench_median(double seconds[BENCH_ROUNDS]);
/* "KERNEL NANOSECONDS", or "KERNEL wrong". */
void bench_print(const char *kernel, double seconds, bool right);

#endif
