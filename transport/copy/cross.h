/* SPDX-License-Identifier: BSD-3-Clause */
/* Linux's cross-memory attach. Open MPI's smsc is absent from 4.1, and takes one block a call.
 *
 * OMPI_ERR_BUFFER means that the kernel will not, though the neighbour itself might. */
#ifndef OSC_RDMA_TRANSPORT_COPY_CROSS_H
#define OSC_RDMA_TRANSPORT_COPY_CROSS_H

#include "protocol/indirect.h"
#include "transport/copy/neighbour.h"

int osc_rdma_cross_copy(osc_rdma_neighbour_t *neighbour, bool writes, uint64_t local,
                        osc_rdma_extent_t remote);

/* An osc_rdma_copier_t. */
int osc_rdma_cross_copy_blocks(osc_rdma_peer_t *peer, bool writes, const struct iovec *local,
                               const struct iovec *remote, size_t count);

/* A whole put or get, with no copy in between. That pays if its blocks are long. */
int osc_rdma_cross_copy_access(osc_rdma_peer_t *peer, const osc_rdma_access_t *access);

#endif
