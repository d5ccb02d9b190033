/* SPDX-License-Identifier: BSD-3-Clause */
/* What the rdma path offers beside osc_rdma_rdma_memory. */
#ifndef OSC_RDMA_PATH_RDMA_H
#define OSC_RDMA_PATH_RDMA_H

#include "path/domain.h"

/* Atomics on a word of the peer's control block. They wait, and return its former value. */
uint64_t osc_rdma_rdma_control_add(osc_rdma_peer_t *peer, size_t word, uint64_t value);
uint64_t osc_rdma_rdma_control_compare_swap(osc_rdma_peer_t *peer, size_t word, uint64_t expected,
                                            uint64_t value);

/* An addition that may be left in the background. */
void osc_rdma_rdma_control_send(osc_rdma_peer_t *peer, size_t word, uint64_t value);

/* Reads registered memory outside the window, and waits for it. */
void osc_rdma_rdma_read_private(osc_rdma_peer_t *peer, struct iovec remote, const void *handle,
                                void *local);

/* Completes the operations so far on one peer or, if that is NULL, on all. */
void osc_rdma_rdma_drain(osc_rdma_domain_t *domain, osc_rdma_peer_t *peer, osc_rdma_flush_t reach);

#endif
