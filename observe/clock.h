/* SPDX-License-Identifier: BSD-3-Clause */
/* Bounds on how far the clock of a window's rank 0 is ahead of ours, by Cristian's method. */
#ifndef OSC_RDMA_OBSERVE_CLOCK_H
#define OSC_RDMA_OBSERVE_CLOCK_H

#include "compat/base.h"

typedef struct {
    int64_t least, most;
    uint64_t measured; /* when, by our clock; or 0 if it is the same clock */
} osc_rdma_clock_t;

/* Collective. */
osc_rdma_clock_t osc_rdma_clock_measure(ompi_communicator_t *comm);

/* The bounds at that time: they widen as the clocks drift. */
osc_rdma_clock_t osc_rdma_clock_at(osc_rdma_clock_t clock, uint64_t now);

/* Narrows them by a reading of the other clock, which was asked for at `asked` and has just come.
 */
void osc_rdma_clock_refine(osc_rdma_clock_t *clock, uint64_t asked, uint64_t reading);

#endif
