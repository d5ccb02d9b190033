/* SPDX-License-Identifier: BSD-3-Clause */
/* The private memory of another process on this node.
 *
 * Linux can copy to and from it, but a system call costs more than a cache line. So operations go
 * to a polling neighbour as records, through its mailbox; if it does not claim them soon, we take
 * them back and copy after all. */
#ifndef OSC_RDMA_TRANSPORT_COPY_H
#define OSC_RDMA_TRANSPORT_COPY_H

#include "common/transport.h"

extern const osc_rdma_transport_t osc_rdma_copy_transport;

#endif
