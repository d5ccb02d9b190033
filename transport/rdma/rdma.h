/* SPDX-License-Identifier: BSD-3-Clause */
/* A NIC, through the BTL that has its put, get and perhaps atomics. */
#ifndef OSC_RDMA_TRANSPORT_RDMA_H
#define OSC_RDMA_TRANSPORT_RDMA_H

#include "common/transport.h"

extern const osc_rdma_transport_t osc_rdma_btl_transport;

#endif
