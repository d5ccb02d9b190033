/* SPDX-License-Identifier: BSD-3-Clause */
/* The operations of a copy endpoint. */
#ifndef OSC_RDMA_TRANSPORT_COPY_ORIGIN_H
#define OSC_RDMA_TRANSPORT_COPY_ORIGIN_H

#include "common/transport.h"

extern const osc_rdma_endpoint_ops_t osc_rdma_copy_endpoint_ops;

void osc_rdma_copy_flush_all(osc_rdma_iface_t *iface, osc_rdma_scope_t scope);

#endif
