/* For programs that hang until osc_rdma_stall_abort ends them. */
#ifndef STALLS_H
#define STALLS_H

#include "support.h"

/* Collective. Starts MPI with the watch on, and makes a window called "stuck". */
MPI_Win stall_begin(void);

/* Prints "away: (host H, process P)", as a report must name it, and calls MPI no more. */
__attribute__((noreturn)) void stay_away(void);

#endif
