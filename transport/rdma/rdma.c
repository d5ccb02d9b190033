/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/rdma/rdma.h"

#include "engine/engine.h"

static osc_rdma_iface_t *open_iface(osc_rdma_context_t *context, osc_rdma_reason_t *reason)
{
    if (!context->nic_atomics && !osc_rdma_engine_serves_data_alone(context)) {
        return NULL;
    }
    osc_rdma_device_t *device
        = osc_rdma_btl_device(context->group, context->nic_atomics, context->any_on_device);
    if (NULL != device) {
        return osc_rdma_engine_open(context, device, reason);
    }
    if (context->nic_atomics) {
        (void) osc_rdma_because(reason, "no BTL with RDMA and atomics reaches all ranks%s",
                                context->any_on_device ? "' accelerators" : "");
    }
    return NULL;
}

static void finalize(void)
{
    osc_rdma_engine_finalize();
    osc_rdma_btl_devices_finalize();
}

const osc_rdma_transport_t osc_rdma_btl_transport
    = {.name = "rdma", .open = open_iface, .finalize = finalize, OSC_RDMA_ENGINE_MEMBERS};
