/* A window over MPI_COMM_WORLD, in units of one byte, of the flavor that a command line names. */
#ifndef BENCH_FLAVOR_H
#define BENCH_FLAVOR_H

#include <mpi.h>
#include <stdbool.h>

#define BENCH_FLAVORS "allocate|create|alloc_mem|dynamic"

/* "create" is MPI_Win_create over malloc, and "alloc_mem" the same over MPI_Alloc_mem. */
typedef enum { ALLOCATE, CREATE, ALLOC_MEM, DYNAMIC, NO_FLAVOR } flavor_t;

typedef struct {
    flavor_t flavor;
    MPI_Win win;
    void *memory;
} flavor_window_t;

flavor_t flavor_named(const char *name);

/* With `touch`, every page is written before the window is made over it. */
flavor_window_t flavor_open(flavor_t flavor, MPI_Aint bytes, bool touch);
void flavor_close(flavor_window_t *window);

/* Collective. The displacement of each rank's first byte, which is zero unless it is dynamic. */
void flavor_gather_bases(const flavor_window_t *window, MPI_Aint *bases);

#endif
