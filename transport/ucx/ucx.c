/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/ucx/ucx.h"

#include "engine/engine.h"

/* Where UCX only emulates a NIC the target must poll all the same, and messages ask less of it. */
static osc_rdma_iface_t *open_iface(osc_rdma_context_t *context, osc_rdma_reason_t *reason)
{
    osc_rdma_device_t *device
        = context->nic_atomics ? osc_rdma_ucp_device(!context->may_send, reason) : NULL;
    if (NULL != device && context->any_on_device && !device->reaches_accelerator) {
        (void) osc_rdma_because(reason, "UCX cannot register accelerator memory");
        return NULL;
    }
    return NULL != device ? osc_rdma_engine_open(context, device, reason) : NULL;
}

static void finalize(void)
{
    osc_rdma_engine_finalize();
    osc_rdma_ucp_finalize();
}

const osc_rdma_transport_t osc_rdma_ucx_transport
    = {.name = "ucx", .open = open_iface, .finalize = finalize, OSC_RDMA_ENGINE_MEMBERS};
