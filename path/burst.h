/* SPDX-License-Identifier: BSD-3-Clause */
/* Bursts of one-word accumulates on a NIC. Each would take the accumulate lock and wait for two or
 * three round trips; queued, they share one lock for each target, and overlap.
 *
 * The first accumulate after a flush is never queued, nor any with a request or on a dynamic
 * window. Not for use under threads. */
#ifndef OSC_RDMA_PATH_BURST_H
#define OSC_RDMA_PATH_BURST_H

#include "path/domain.h"

/* False if the caller must carry it out itself. All that was queued is then done. */
bool osc_rdma_burst_add(osc_rdma_peer_t *peer, const osc_rdma_access_t *access);

/* Carries out what is queued, on whichever window, and waits for it. */
void osc_rdma_burst_finish(void);

/* For the windows that are still in use when MPI ends. */
void osc_rdma_burst_abandon(void);

void osc_rdma_burst_finalize(void);

#endif
