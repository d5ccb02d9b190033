/* SPDX-License-Identifier: BSD-3-Clause */
/* Makes one network operation of many small calls: puts that follow on from each other, and gets
 * that lie close together, in any order.
 *
 * Only what follows an unfinished operation on the same peer is held back, so a call by itself
 * never is. Nor is anything under threads, or on a dynamic window. */
#ifndef OSC_RDMA_PATH_COALESCE_H
#define OSC_RDMA_PATH_COALESCE_H

#include "path/memory.h"

/* False if the caller must issue the move itself. A put leaves at the next progress at the latest;
 * a get, which nobody else can see, may stay until osc_rdma_coalesce_issue(). */
bool osc_rdma_coalesce_put(osc_rdma_peer_t *peer, const osc_rdma_move_t *move);
bool osc_rdma_coalesce_get(osc_rdma_peer_t *peer, const osc_rdma_move_t *move);

/* Issues what is held for one peer or, if that is NULL, for all of the domain's. */
void osc_rdma_coalesce_issue(const osc_rdma_domain_t *domain, const osc_rdma_peer_t *peer);

/* For a window that is still in use when MPI ends. */
void osc_rdma_coalesce_abandon(const osc_rdma_domain_t *domain);

void osc_rdma_coalesce_finalize(void);

#endif
