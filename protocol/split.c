/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/split.h"

typedef struct {
    osc_rdma_endpoint_t super;
    osc_rdma_endpoint_t *data, *atomics;
    bool direct_data;
    bool accumulated_last; /* under leniency, which keeps the two in order */
} split_t;

static split_t *split_of(osc_rdma_endpoint_t *endpoint)
{
    return (split_t *) endpoint;
}

/* The fast paths would pass a queued accumulate, so they are shut until it is done. */
static osc_rdma_endpoint_t *turn_to(split_t *split, bool accumulates)
{
    osc_rdma_peer_t *peer = split->super.peer;
    if (peer->context->lenient && accumulates != OSC_RDMA_PEEK(&split->accumulated_last)) {
        osc_rdma_endpoint_t *other = accumulates ? split->data : split->atomics;
        other->ops->flush(other, OSC_RDMA_REMOTE);
        OSC_RDMA_POKE(&split->accumulated_last, accumulates);
        OSC_RDMA_POKE(&peer->direct_data, split->direct_data && !accumulates
                                              && !OSC_RDMA_PEEK(&peer->context->on_device));
    }
    return accumulates ? split->atomics : split->data;
}

static int split_put(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    osc_rdma_endpoint_t *data = turn_to(split_of(endpoint), false);
    return data->ops->put(data, access);
}

static int split_get(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    osc_rdma_endpoint_t *data = turn_to(split_of(endpoint), false);
    return data->ops->get(data, access);
}

static int split_accumulate(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    osc_rdma_endpoint_t *atomics = turn_to(split_of(endpoint), true);
    return atomics->ops->accumulate(atomics, access);
}

static void split_flush(osc_rdma_endpoint_t *endpoint, osc_rdma_scope_t scope)
{
    const split_t *split = split_of(endpoint);
    split->data->ops->flush(split->data, scope);
    split->atomics->ops->flush(split->atomics, scope);
}

/* The data, and our own stores, have arrived before anyone is told so. */
static osc_rdma_endpoint_t *after_data(osc_rdma_endpoint_t *endpoint)
{
    const split_t *split = split_of(endpoint);
    split->data->ops->flush(split->data, OSC_RDMA_REMOTE);
    osc_rdma_full_fence();
    return split->atomics;
}

static void split_lock(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode)
{
    osc_rdma_endpoint_t *atomics = split_of(endpoint)->atomics;
    atomics->ops->lock(atomics, mode);
    osc_rdma_full_fence();
}

static void split_unlock(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode)
{
    osc_rdma_endpoint_t *atomics = after_data(endpoint);
    atomics->ops->unlock(atomics, mode);
}

static void split_notify(osc_rdma_endpoint_t *endpoint, osc_rdma_signal_t signal)
{
    osc_rdma_endpoint_t *atomics
        = OSC_RDMA_SIGNAL_COMPLETE == signal ? after_data(endpoint) : split_of(endpoint)->atomics;
    atomics->ops->notify(atomics, signal);
}

static void split_control(osc_rdma_endpoint_t *endpoint, const osc_rdma_control_op_t *op)
{
    osc_rdma_endpoint_t *atomics = split_of(endpoint)->atomics;
    atomics->ops->control(atomics, op);
}

static int split_sync_regions(osc_rdma_endpoint_t *endpoint)
{
    osc_rdma_endpoint_t *atomics = split_of(endpoint)->atomics;
    assert(NULL == atomics->ops->find_region);
    return atomics->ops->sync_regions(atomics);
}

static void split_disconnect(osc_rdma_endpoint_t *endpoint)
{
    split_t *split = split_of(endpoint);
    split->data->ops->disconnect(split->data);
    split->atomics->ops->disconnect(split->atomics);
    free(split);
}

static const osc_rdma_endpoint_ops_t split_ops = {
    .put = split_put,
    .get = split_get,
    .accumulate = split_accumulate,
    .flush = split_flush,
    .lock = split_lock,
    .unlock = split_unlock,
    .notify = split_notify,
    .control = split_control,
    .sync_regions = split_sync_regions,
    .disconnect = split_disconnect,
    .requests_await_arrival = true, /* as by loads and stores, and by a NIC */
};

osc_rdma_endpoint_t *osc_rdma_split_endpoint(osc_rdma_endpoint_t *data,
                                             osc_rdma_endpoint_t *atomics)
{
    split_t *split = malloc(sizeof *split);
    if (NULL == split) {
        return NULL;
    }
    assert(data->peer == atomics->peer && data->ops->requests_await_arrival);
    *split = (split_t){.super = {&split_ops, data->peer},
                       .data = data,
                       .atomics = atomics,
                       .direct_data = data->peer->direct_data};
    return &split->super;
}

osc_rdma_endpoint_t *osc_rdma_atomics_endpoint(const osc_rdma_peer_t *peer)
{
    return &split_ops == peer->endpoint->ops ? split_of(peer->endpoint)->atomics : peer->endpoint;
}
