/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/direct/direct.h"

#include "protocol/indirect.h"
#include "protocol/lock.h"
#include "protocol/mapped.h"
#include "protocol/signal.h"

static bool is_on_device(const osc_rdma_peer_t *peer)
{
    return OPAL_UNLIKELY(OSC_RDMA_LOAD(&peer->context->on_device)) && peer == peer->context->self;
}

static int through_accelerator(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    const bool accumulates = NULL != access->reduction.element;
    osc_rdma_walk_t walk;
    int status = OMPI_SUCCESS;
    osc_rdma_walk_begin(&walk, access, peer->mapped_base);
    if (accumulates) {
        osc_rdma_count(peer->context, &peer->context->counters.locked_accumulates, 1);
        osc_rdma_accumulate_lock(peer);
    }
    osc_rdma_round_t *round = osc_rdma_round_begin(peer, osc_rdma_copy_on_device);
    while (0 != walk.remaining && OMPI_SUCCESS == status) {
        osc_rdma_round_add(round, &walk,
                           accumulates ? access->reduction : osc_rdma_as_reduction(access->fetches),
                           access->fetches);
        status = osc_rdma_round_run(round);
    }
    osc_rdma_round_end(round);
    if (accumulates) {
        osc_rdma_accumulate_unlock(peer);
    }
    return status;
}

static int carry_out(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    osc_rdma_peer_t *peer = endpoint->peer;
    if (is_on_device(peer)) {
        return through_accelerator(peer, access);
    }
    osc_rdma_mapped_access(peer, access, peer->mapped_base);
    return OMPI_SUCCESS;
}

/* Each operation was complete when it returned. */
static void flush(OSC_RDMA_UNUSED osc_rdma_endpoint_t *endpoint,
                  OSC_RDMA_UNUSED osc_rdma_scope_t scope)
{
}

static void disconnect(osc_rdma_endpoint_t *endpoint)
{
    free(endpoint);
}

static const osc_rdma_endpoint_ops_t endpoint_ops = {
    .put = carry_out,
    .get = carry_out,
    .accumulate = carry_out,
    .flush = flush,
    .lock = osc_rdma_lock_by_atomics,
    .unlock = osc_rdma_unlock_by_atomics,
    .notify = osc_rdma_notify_by_atomics,
    .disconnect = disconnect,
    .requests_await_arrival = true,
};

static osc_rdma_endpoint_t *connect_to(osc_rdma_iface_t *iface, osc_rdma_peer_t *peer)
{
    const osc_rdma_context_t *context = iface->context;
    osc_rdma_endpoint_t *endpoint = malloc(sizeof *endpoint);
    if (NULL != endpoint) {
        *endpoint = (osc_rdma_endpoint_t){&endpoint_ops, peer};
        peer->direct_data = !(context->on_device && peer->rank == context->rank);
        peer->needs_no_flush = peer->locks_in_place = !context->nic_atomics;
        peer->direct_accumulate = peer->direct_data && !context->nic_atomics && !context->lock_free;
    }
    return endpoint;
}

static unsigned reach(const osc_rdma_iface_t *iface, osc_rdma_place_t place)
{
    const osc_rdma_context_t *context = iface->context;
    if (context->nic_atomics) {
        return place.mapped && context->may_map ? OSC_RDMA_DATA : 0;
    }
    return OSC_RDMA_SELF == place.distance
                   || (place.mapped && context->may_map && context->controls_mapped)
               ? OSC_RDMA_DATA | OSC_RDMA_ATOMICS
               : 0;
}

static osc_rdma_iface_t *open_iface(OSC_RDMA_UNUSED osc_rdma_context_t *context,
                                    osc_rdma_reason_t *reason)
{
    osc_rdma_iface_t *iface = malloc(sizeof *iface);
    if (NULL == iface) {
        (void) osc_rdma_because(reason, "out of memory");
        return NULL;
    }
    *iface = (osc_rdma_iface_t){.why = "the memory is mapped here"};
    return iface;
}

static void close_iface(osc_rdma_iface_t *iface)
{
    free(iface);
}

const osc_rdma_transport_t osc_rdma_direct_transport = {
    .name = "direct",
    .distances = 1 << OSC_RDMA_SELF | 1 << OSC_RDMA_NODE,
    .maps_memory = true,
    .maps_controls = true,
    .open = open_iface,
    .reach = reach,
    .connect = connect_to,
    .close = close_iface,
};
