/* SPDX-License-Identifier: BSD-3-Clause */
/* A peer's first contact, and the choice of its route. */
#include "osc_rdma.h"
#include "protocol/region_cache.h"
#include "protocol/split.h"

#include <stdio.h>

osc_rdma_route_t osc_rdma_route_to(const osc_rdma_context_t *context, osc_rdma_place_t place)
{
    osc_rdma_route_t route = {0};
    for (osc_rdma_iface_t *const *iface = context->ifaces; NULL != *iface && NULL == route.atomics;
         iface++) {
        const unsigned reach = (*iface)->transport->reach(*iface, place);
        route.data = NULL == route.data && 0 != (reach & OSC_RDMA_DATA) ? *iface : route.data;
        route.atomics = 0 != (reach & OSC_RDMA_ATOMICS) ? *iface : NULL;
    }
    return route;
}

static const char *name_of(const osc_rdma_iface_t *iface)
{
    return NULL != iface->route ? iface->route : iface->transport->name;
}

bool osc_rdma_usual_route(const osc_rdma_context_t *context, osc_rdma_distance_t distance,
                          osc_rdma_route_t *route, char *name, size_t capacity)
{
    const int counts[] = {1, context->local_count - 1, context->size - context->local_count};
    osc_rdma_place_t place = {-1, distance, OSC_RDMA_OTHER_NODES != distance};
    for (int i = 0; i < context->local_count && OSC_RDMA_NODE == distance; i++) {
        place.mapped = place.mapped && context->locals[i].mapped;
    }
    if (0 == counts[distance]) {
        return false;
    }
    *route = osc_rdma_route_to(context, place);
    const bool is_split = route->data != route->atomics;
    (void) snprintf(name, capacity, "%s%s%s", name_of(route->data), is_split ? "+" : "",
                    is_split ? name_of(route->atomics) : "");
    return true;
}

static osc_rdma_endpoint_t *connect_by(osc_rdma_route_t route, osc_rdma_peer_t *peer)
{
    assert(NULL != route.data && NULL != route.atomics);
    osc_rdma_endpoint_t *data = route.data->transport->connect(route.data, peer);
    if (NULL == data || route.data == route.atomics) {
        return data;
    }
    osc_rdma_endpoint_t *atomics = route.atomics->transport->connect(route.atomics, peer);
    osc_rdma_endpoint_t *both = NULL != atomics ? osc_rdma_split_endpoint(data, atomics) : NULL;
    if (NULL == both) {
        data->ops->disconnect(data);
    }
    if (NULL == both && NULL != atomics) {
        atomics->ops->disconnect(atomics);
    }
    return both;
}

static osc_rdma_place_t locate(osc_rdma_peer_t *peer)
{
    const osc_rdma_context_t *context = peer->context;
    const osc_rdma_local_peer_t *local = osc_rdma_local_peer(context, peer->rank);
    peer->slot = context->nic_atomics ? peer->rank : -1;
    if (NULL == local) {
        return (osc_rdma_place_t){peer->rank, OSC_RDMA_OTHER_NODES, false};
    }
    peer->mapped = local->mapped;
    peer->mapped_base = (uintptr_t) local->base;
    if (!context->nic_atomics && NULL != local->control) {
        peer->control = local->control;
        peer->slot = (int) (local - context->locals);
    }
    return (osc_rdma_place_t){
        peer->rank, peer->rank == context->rank ? OSC_RDMA_SELF : OSC_RDMA_NODE, local->mapped};
}

osc_rdma_peer_t *osc_rdma_peer_make(osc_rdma_context_t *context, int rank)
{
    const osc_rdma_peer_info_t *info = osc_rdma_peer_info(context, rank);
    osc_rdma_peer_t *peer
        = aligned_alloc(OSC_RDMA_CACHE_LINE, OPAL_ALIGN(sizeof *peer, OSC_RDMA_CACHE_LINE, size_t));
    if (NULL == peer) {
        return NULL;
    }
    *peer = (osc_rdma_peer_t){.span = info->size,
                              .generation = &peer->checked_at,
                              .disp_unit = info->disp_unit,
                              .context = context,
                              .rank = rank,
                              .id = info->id,
                              .size = info->size};
    peer->endpoint = connect_by(osc_rdma_route_to(context, locate(peer)), peer);
    osc_rdma_peer_t *entered
        = NULL != peer->endpoint && (!context->dynamic || osc_rdma_region_cache_init(peer))
              ? osc_rdma_peer_enter(peer)
              : NULL;
    if (entered != peer) {
        osc_rdma_peer_free(peer);
    }
    return entered;
}

void osc_rdma_peer_free(osc_rdma_peer_t *peer)
{
    if (NULL != peer->endpoint) {
        peer->endpoint->ops->disconnect(peer->endpoint);
    }
    osc_rdma_region_cache_free(peer);
    free(peer);
}
