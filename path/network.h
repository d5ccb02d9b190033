/* SPDX-License-Identifier: BSD-3-Clause */
/* Single operations of a NIC: issuing them until the BTL accepts, and waiting for them. */
#ifndef OSC_RDMA_PATH_NETWORK_H
#define OSC_RDMA_PATH_NETWORK_H

#include "path/memory.h"
#include "path/nic.h"

/* Reading this much more costs less than another operation. */
enum { OSC_RDMA_CHEAP_GAP = 2048 };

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

/* These never wait: false if the BTL has no room, and the transfer is still the caller's. */
bool osc_rdma_network_try_get(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                              struct iovec local);
bool osc_rdma_network_try_put(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                              struct iovec local);

/* OMPI_ERR_NOT_AVAILABLE if the BTL turns out not to have the operation. The second never waits,
 * but answers OMPI_ERR_OUT_OF_RESOURCE. */
int osc_rdma_network_atomic(osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic,
                            const void *handle);
int osc_rdma_network_try_atomic(osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic,
                                const void *handle);

bool osc_rdma_network_has_size(const osc_rdma_peer_t *peer, size_t size);
bool osc_rdma_network_is_native(const osc_rdma_peer_t *peer, osc_rdma_reduction_t reduction);

/* Completes what was issued so far to one peer or, if that is NULL, to all. */
void osc_rdma_network_drain(osc_rdma_domain_t *domain, osc_rdma_peer_t *peer,
                            osc_rdma_flush_t reach);

#endif
