/* SPDX-License-Identifier: BSD-3-Clause */
/* An endpoint made of two: one moves the data, and the other does accumulates, locks and signals.
 */
#ifndef OSC_RDMA_PROTOCOL_SPLIT_H
#define OSC_RDMA_PROTOCOL_SPLIT_H

#include "common/peer.h"

/* Owns both from then on. NULL if memory has run out. */
osc_rdma_endpoint_t *osc_rdma_split_endpoint(osc_rdma_endpoint_t *data,
                                             osc_rdma_endpoint_t *atomics);

/* The peer's endpoint, or that half of it. */
osc_rdma_endpoint_t *osc_rdma_atomics_endpoint(const osc_rdma_peer_t *peer);

#endif
