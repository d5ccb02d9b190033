/* Memory of the test accelerator, and one check of every operation that works on any mix of host
 * and device memory. A CPU load or store at a device address crashes the program. */
#ifndef DEVICE_H
#define DEVICE_H

#include "support.h"

/* An array of ints: MPI gets `address`, and the test reads and writes through `view`. */
typedef struct {
    int *address, *view;
} array_t;

/* Enough to need several staging buffers. Strided layouts use every other block of the array. */
enum { MOST = 140000, BLOCK = 500, LENGTH = 2 * MOST, UNTOUCHED = -7 };

array_t array_make(bool on_device);

/* The window holds LENGTH ints from displacement `at`, in bytes. */
typedef struct {
    MPI_Win win;
    int target;
    MPI_Aint at;
    array_t origin, result, compare;
} trial_t;

void every_operation(const trial_t *t);

/* Collective, on four ranks. Rank 2's window stays in host memory. */
void check_window_on_device(int flavor);

#endif
