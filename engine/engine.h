/* SPDX-License-Identifier: BSD-3-Clause */
/* Everything that a transport over a device does, but finding the device. */
#ifndef OSC_RDMA_ENGINE_ENGINE_H
#define OSC_RDMA_ENGINE_ENGINE_H

#include "common/context.h"
#include "net/device.h"

/* Whether the window, as it is planned, can make use of a device with put and get alone. */
OSC_RDMA_INLINE bool osc_rdma_engine_serves_data_alone(const osc_rdma_context_t *context)
{
    return !context->dynamic && !context->any_on_device;
}

osc_rdma_iface_t *osc_rdma_engine_open(osc_rdma_context_t *context, osc_rdma_device_t *device,
                                       osc_rdma_reason_t *reason);
unsigned osc_rdma_engine_reach(const osc_rdma_iface_t *iface, osc_rdma_place_t place);
bool osc_rdma_engine_prepare(osc_rdma_iface_t *iface, osc_rdma_reason_t *reason);
void osc_rdma_engine_describe(osc_rdma_iface_t *iface, void *address);
osc_rdma_endpoint_t *osc_rdma_engine_connect(osc_rdma_iface_t *iface, osc_rdma_peer_t *peer);
bool osc_rdma_engine_expose(osc_rdma_iface_t *iface, osc_rdma_extent_t extent,
                            osc_rdma_registration_t **registration, void *key);
void osc_rdma_engine_withdraw(osc_rdma_iface_t *iface, osc_rdma_registration_t *registration);
void osc_rdma_engine_flush(osc_rdma_iface_t *iface, osc_rdma_scope_t scope);
void osc_rdma_engine_stop(osc_rdma_iface_t *iface);
void osc_rdma_engine_close(osc_rdma_iface_t *iface);

/* Before the devices go. */
void osc_rdma_engine_finalize(void);

/* The members of such a transport, but for `name`, `open` and `finalize`. */
#define OSC_RDMA_ENGINE_MEMBERS                                               \
    .distances = (1 << OSC_RDMA_DISTANCES) - 1, .is_network = true,           \
    .reach = osc_rdma_engine_reach, .prepare = osc_rdma_engine_prepare,       \
    .describe = osc_rdma_engine_describe, .connect = osc_rdma_engine_connect, \
    .expose = osc_rdma_engine_expose, .withdraw = osc_rdma_engine_withdraw,   \
    .flush = osc_rdma_engine_flush, .stop = osc_rdma_engine_stop, .close = osc_rdma_engine_close

#endif
