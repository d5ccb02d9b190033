/* SPDX-License-Identifier: BSD-3-Clause */
/* Accumulates and atomics on a peer's memory: the one place that chooses between a native atomic,
 * a compare-and-swap loop, and lock, get, modify, put. */
#ifndef OSC_RDMA_PATH_UPDATE_H
#define OSC_RDMA_PATH_UPDATE_H

#include "path/path.h"

/* An update under way. The cursors move on. */
typedef struct {
    osc_rdma_reduction_t reduction;
    osc_rdma_cursor_t *target;
    osc_rdma_cursor_t *origin; /* unused by MPI_NO_OP */
    osc_rdma_cursor_t *result; /* or NULL */
    size_t bytes;
} osc_rdma_update_t;

int osc_rdma_update(osc_rdma_peer_t *peer, const osc_rdma_access_t *access);

/* For a caller that holds the peer's accumulate lock. Completes the update, and in the CPU regime
 * never waits. */
int osc_rdma_update_locked(osc_rdma_peer_t *peer, const osc_rdma_update_t *update);

#endif
