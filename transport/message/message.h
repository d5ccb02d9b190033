/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations that the target's CPU carries out, over whatever carries MPI_Send. */
#ifndef OSC_RDMA_TRANSPORT_MESSAGE_H
#define OSC_RDMA_TRANSPORT_MESSAGE_H

#include "common/transport.h"

extern const osc_rdma_transport_t osc_rdma_message_transport;

#endif
