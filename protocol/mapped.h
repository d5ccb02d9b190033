/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations by loads and stores. `base` is where offset 0 of the peer's window is mapped. */
#ifndef OSC_RDMA_PROTOCOL_MAPPED_H
#define OSC_RDMA_PROTOCOL_MAPPED_H

#include "common/peer.h"

/* A put, a get or, where CPUs do the atomics, an accumulate. */
void osc_rdma_mapped_access(osc_rdma_peer_t *peer, const osc_rdma_access_t *access, uint64_t base);

/* An accumulate by a caller that holds the peer's accumulate lock. Never waits. */
void osc_rdma_mapped_accumulate_locked(osc_rdma_peer_t *peer, osc_rdma_walk_t *walk,
                                       osc_rdma_reduction_t reduction, bool fetches);

#endif
