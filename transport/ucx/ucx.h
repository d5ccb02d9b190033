/* SPDX-License-Identifier: BSD-3-Clause */
/* A NIC, through UCX's own protocol layer. */
#ifndef OSC_RDMA_TRANSPORT_UCX_H
#define OSC_RDMA_TRANSPORT_UCX_H

#include "common/transport.h"

extern const osc_rdma_transport_t osc_rdma_ucx_transport;

#endif
