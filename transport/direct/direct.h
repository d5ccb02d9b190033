/* SPDX-License-Identifier: BSD-3-Clause */
/* Loads and stores, on a rank's own window and on those that it has mapped. */
#ifndef OSC_RDMA_TRANSPORT_DIRECT_H
#define OSC_RDMA_TRANSPORT_DIRECT_H

#include "common/transport.h"

extern const osc_rdma_transport_t osc_rdma_direct_transport;

#endif
