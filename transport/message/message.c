/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/message/message.h"

#include "compat/runtime.h"
#include "protocol/split.h"
#include "transport/message/channel.h"

static osc_rdma_message_iface_t *iface_of(osc_rdma_iface_t *iface)
{
    return (osc_rdma_message_iface_t *) iface;
}

static osc_rdma_iface_t *open_iface(OSC_RDMA_UNUSED osc_rdma_context_t *context,
                                    osc_rdma_reason_t *reason)
{
    osc_rdma_message_iface_t *iface = calloc(1, sizeof *iface);
    if (NULL == iface) {
        (void) osc_rdma_because(reason, "out of memory");
        return NULL;
    }
    iface->super = (osc_rdma_iface_t){.why = "only the target's CPU reaches the memory",
                                      .serves_from_progress = true,
                                      .waits_on_progress = true};
    OBJ_CONSTRUCT(&iface->unacknowledged, opal_list_t);
    OBJ_CONSTRUCT(&iface->unsettled, opal_list_t);
    osc_rdma_receiving_init();
    return &iface->super;
}

static unsigned reach(OSC_RDMA_UNUSED const osc_rdma_iface_t *iface, osc_rdma_place_t place)
{
    return OSC_RDMA_SELF != place.distance ? OSC_RDMA_DATA | OSC_RDMA_ATOMICS : 0;
}

static bool prepare(osc_rdma_iface_t *super, osc_rdma_reason_t *reason)
{
    if (!osc_rdma_btls_carry_messages()) {
        super->device = osc_rdma_pml_name();
        return true;
    }
    iface_of(super)->carrier = osc_rdma_btl_carrier(
        super->context->group, 0 != (super->distances & 1 << OSC_RDMA_NODE),
        0 != (super->distances & 1 << OSC_RDMA_OTHER_NODES), osc_rdma_message_receive);
    return NULL != iface_of(super)->carrier
           || osc_rdma_because(reason, "no BTL can send to all ranks");
}

static void start(osc_rdma_iface_t *super, ompi_communicator_t *comm)
{
    if (NULL == iface_of(super)->carrier) {
        iface_of(super)->carrier = osc_rdma_pml_carrier(comm, osc_rdma_message_receive);
    }
    osc_rdma_async_start();
}

static osc_rdma_endpoint_t *connect_to(osc_rdma_iface_t *super, osc_rdma_peer_t *peer)
{
    osc_rdma_channel_t *channel = calloc(1, sizeof *channel);
    if (NULL == channel || !osc_rdma_fetches_init(&channel->out.batch.fetches)) {
        free(channel);
        return NULL;
    }
    osc_rdma_hook_t *hooks[] = {&channel->open, &channel->unacknowledged, &channel->unsettled,
                                &channel->parked, &channel->denied};
    for (size_t i = 0; i < OSC_RDMA_LENGTH(hooks); i++) {
        OBJ_CONSTRUCT(&hooks[i]->item, opal_list_item_t);
        hooks[i]->channel = channel;
    }
    OBJ_CONSTRUCT(&channel->in.requests.kept, opal_list_t);
    OBJ_CONSTRUCT(&channel->out.replies.kept, opal_list_t);
    OBJ_CONSTRUCT(&channel->out.calls, opal_list_t);
    channel->super = (osc_rdma_endpoint_t){&osc_rdma_message_endpoint_ops, peer};
    channel->iface = iface_of(super);

    osc_rdma_connection_t *connection = &channel->connection;
    *connection = (osc_rdma_connection_t){.carrier = channel->iface->carrier, .rank = peer->rank};
    connection->carrier->connect(connection, super->context->group);
    channel->in.zero_copy.connection = channel->out.zero_copy.connection = connection;
    channel->capacity = OPAL_DOWN_ALIGN(osc_rdma_min(connection->largest, OSC_RDMA_LARGEST_FRAGMENT)
                                            - sizeof(osc_rdma_fragment_t),
                                        sizeof(uint64_t), size_t);
    channel->out.batch.largest_reply = channel->capacity;
    return &channel->super;
}

static void stop_channel(osc_rdma_channel_t *channel)
{
    osc_rdma_thread_lock(&osc_rdma_messages.lock);
    assert(osc_rdma_ompi_is_tearing_down() || NULL == channel->unacknowledged.list);
    osc_rdma_fragment_discard(channel);
    osc_rdma_hook_leave(&channel->parked);
    osc_rdma_hook_leave(&channel->denied);
    osc_rdma_thread_unlock(&osc_rdma_messages.lock);
    if (osc_rdma_ompi_is_tearing_down()) {
        channel->connection.carrier->forget(&channel->connection);
    } else {
        osc_rdma_channel_await_departure(channel);
    }
}

static void stop(osc_rdma_iface_t *super)
{
    const osc_rdma_context_t *context = super->context;
    osc_rdma_async_stop();
    /* Whoever found the window before it was unregistered has left once we are in. */
    osc_rdma_thread_lock(&osc_rdma_messages.lock);
    osc_rdma_thread_unlock(&osc_rdma_messages.lock);
    for (osc_rdma_peer_t *peer = NULL; NULL != (peer = osc_rdma_peer_after(context, peer));) {
        osc_rdma_endpoint_t *endpoint = osc_rdma_atomics_endpoint(peer);
        if (&osc_rdma_message_endpoint_ops == endpoint->ops) {
            stop_channel(osc_rdma_channel(endpoint));
        }
    }
}

static void close_iface(osc_rdma_iface_t *super)
{
    if (NULL != iface_of(super)->carrier) {
        iface_of(super)->carrier->close(iface_of(super)->carrier);
    }
    free(super);
}

static void finalize(void)
{
    osc_rdma_btl_carrier_finalize();
    osc_rdma_pml_carrier_finalize();
    osc_rdma_receiving_finalize();
}

const osc_rdma_transport_t osc_rdma_message_transport = {
    .name = "message",
    .distances = 1 << OSC_RDMA_NODE | 1 << OSC_RDMA_OTHER_NODES,
    .sends = true,
    .open = open_iface,
    .reach = reach,
    .prepare = prepare,
    .start = start,
    .connect = connect_to,
    .start_flush = osc_rdma_message_start_flush_all,
    .flush = osc_rdma_message_flush_all,
    .stop = stop,
    .close = close_iface,
    .finalize = finalize,
};
