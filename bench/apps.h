/* The application-shaped kernels. Each function measures and reports those that were chosen. */
#ifndef BENCH_APPS_H
#define BENCH_APPS_H

void bench_hash_table(void);
void bench_halo(void);

#endif
