/* SPDX-License-Identifier: BSD-3-Clause */
/* Single operations of a NIC: issuing them until the BTL accepts, and waiting for them. */
#ifndef OSC_RDMA_PATH_NETWORK_H
#define OSC_RDMA_PATH_NETWORK_H

#include "path/memory.h"
#include "path/nic.h"

/* A place in a peer's registered memory. */
typedef struct {
    uint64_t address;
    const void *handle;
} osc_rdma_remote_t;

/* `local` lies in the transfer's buffer or in its own registration. Each of these ends the
 * transfer in due course. */
void osc_rdma_network_put(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                          struct iovec local);
void osc_rdma_network_get(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                          struct iovec local);

/* False if the BTL turns out not to have the operation. */
bool osc_rdma_network_atomic(osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic,
                             const void *handle);
bool osc_rdma_network_has_size(const osc_rdma_peer_t *peer, size_t size);
bool osc_rdma_network_is_native(const osc_rdma_peer_t *peer, osc_rdma_reduction_t reduction);

/* Completes what was issued so far to one peer or, if that is NULL, to all. */
void osc_rdma_network_drain(osc_rdma_domain_t *domain, osc_rdma_peer_t *peer,
                            osc_rdma_flush_t reach);

#endif
