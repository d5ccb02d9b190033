/* SPDX-License-Identifier: BSD-3-Clause */
/* A channel's requests: the fragment in which they collect, its flow control, and their replies. */
#include "compat/runtime.h"
#include "transport/message/channel.h"

enum {
    MOST_OPEN = 64,            /* fragments, in the process */
    MOST_UNANSWERED = 2 << 20, /* in positions, on a channel */
    MOST_IN_TRANSIT = 16,
    MOST_FETCHING = 2 << 20,

    /* From here an operand is written straight into the carrier's buffer. */
    LONG_OPERAND = 2048,
    /* From here it is worth a message of its own, to be sent from where it lies. */
    IN_PLACE_OPERAND = 32768,
};

typedef struct {
    opal_list_item_t item;
    _Alignas(OSC_RDMA_CACHE_LINE) char message[OSC_RDMA_LARGEST_FRAGMENT];
} staging_t;

static opal_list_t spares;

void osc_rdma_fragments_init(void)
{
    OBJ_CONSTRUCT(&spares, opal_list_t);
}

void osc_rdma_fragments_finalize(void)
{
    for (opal_list_item_t *spare; NULL != (spare = opal_list_remove_first(&spares));) {
        free(spare);
    }
}

bool osc_rdma_outbox_has_credit(const osc_rdma_channel_t *channel)
{
    const osc_rdma_outbound_t *out = &channel->out;
    /* The target has to keep whatever rides behind a lock that it cannot grant. */
    return (OSC_RDMA_NOT_DEFERRED == out->deferred || out->sent == out->lock_position)
           && out->sent - out->acknowledged < MOST_UNANSWERED
           && OSC_RDMA_LOAD(&channel->connection.in_transit) < MOST_IN_TRANSIT;
}

static void mark_busy(osc_rdma_channel_t *channel)
{
    osc_rdma_hook_join(&channel->unacknowledged, &channel->iface->unacknowledged);
    osc_rdma_hook_join(&channel->unsettled, &channel->iface->unsettled);
}

static void leave_if_quiet(osc_rdma_channel_t *channel)
{
    if (NULL == channel->out.open.message && channel->out.acknowledged == channel->out.sent) {
        osc_rdma_hook_leave(&channel->unacknowledged);
        osc_rdma_hook_leave(&channel->unsettled);
        osc_rdma_fetches_trim(&channel->out.batch.fetches);
        channel->out.unanswered = 0;
    }
}

static size_t bytes_queued(const osc_rdma_outbound_t *out)
{
    return (size_t) (out->batch.next - out->open.message) - sizeof(osc_rdma_fragment_t);
}

static void fill_from(osc_rdma_channel_t *channel, osc_rdma_send_buffer_t buffer, size_t bytes)
{
    channel->out.open = buffer;
    channel->out.batch.next = buffer.message + sizeof(osc_rdma_fragment_t) + bytes;
    channel->out.batch.end = buffer.message + sizeof(osc_rdma_fragment_t) + channel->capacity;
}

void osc_rdma_fragment_open(osc_rdma_channel_t *channel)
{
    osc_rdma_outbound_t *out = &channel->out;
    const osc_rdma_fetches_t *fetches = &out->batch.fetches;
    if (NULL != out->open.message) {
        return;
    }
    if (opal_list_get_size(&osc_rdma_messages.open) >= MOST_OPEN) {
        (void) osc_rdma_fragment_ship(
            ((osc_rdma_hook_t *) opal_list_get_first(&osc_rdma_messages.open))->channel, false);
    }
    staging_t *staging = (staging_t *) opal_list_remove_first(&spares);
    if (NULL == staging) {
        staging = osc_rdma_essential(aligned_alloc(_Alignof(staging_t), sizeof *staging));
        OBJ_CONSTRUCT(&staging->item, opal_list_item_t);
    }
    fill_from(channel, (osc_rdma_send_buffer_t){staging->message, staging}, 0);
    out->open_is_borrowed = false;
    out->batch.reply_room = MOST_FETCHING - (fetches->requested - fetches->received);
    out->requested_before = fetches->requested;
    mark_busy(channel);
    osc_rdma_hook_join_progress(&channel->open, &osc_rdma_messages.open);
}

void osc_rdma_fragment_discard(osc_rdma_channel_t *channel)
{
    osc_rdma_outbound_t *out = &channel->out;
    if (NULL != out->open.message) {
        if (!out->open_is_borrowed) {
            opal_list_prepend(&spares, &((staging_t *) out->open.handle)->item);
        }
        out->open.message = out->batch.next = out->batch.end = NULL;
        osc_rdma_hook_leave(&channel->open);
        leave_if_quiet(channel);
    }
}

/* Asks for credit before it runs out, so that a stream never stops for it. */
static osc_rdma_fragment_t next_request(const osc_rdma_channel_t *channel, size_t bytes,
                                        bool wants_reply)
{
    const osc_rdma_outbound_t *out = &channel->out;
    osc_rdma_fragment_t header = osc_rdma_fragment_for(channel, OSC_RDMA_FRAGMENT_REQUEST);
    header.position = out->sent;
    header.bytes = (uint32_t) bytes;
    header.wants_reply
        = wants_reply || osc_rdma_fragment_end(&header) - out->asked >= MOST_UNANSWERED / 2;
    return header;
}

static void count_request(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header)
{
    osc_rdma_outbound_t *out = &channel->out;
    out->sent = osc_rdma_fragment_end(header);
    out->asked = header->wants_reply ? out->sent : out->asked;
    out->unanswered++;
    mark_busy(channel);
}

bool osc_rdma_fragment_ship(osc_rdma_channel_t *channel, bool wants_reply)
{
    osc_rdma_outbound_t *out = &channel->out;
    const bool has_records
        = NULL != out->open.message && (0 != bytes_queued(out) || out->open_is_borrowed);
    if (has_records) {
        const osc_rdma_fragment_t header = next_request(
            channel, bytes_queued(out),
            wants_reply || out->batch.fetches.requested != out->requested_before
                || (OSC_RDMA_NOT_DEFERRED != out->deferred && out->sent == out->lock_position));
        count_request(channel, &header);
        if (out->open_is_borrowed) {
            osc_rdma_channel_send_borrowed(channel, out->open, &header);
        } else {
            osc_rdma_channel_send(channel, memcpy(out->open.message, &header, sizeof header));
        }
    }
    osc_rdma_fragment_discard(channel);
    return has_records;
}

/* Spares the rest of the fragment a copy. */
static void move_to_carrier(osc_rdma_channel_t *channel)
{
    osc_rdma_outbound_t *out = &channel->out;
    osc_rdma_connection_t *connection = &channel->connection;
    const size_t header = sizeof(osc_rdma_fragment_t);
    osc_rdma_send_buffer_t buffer;
    if (!out->open_is_borrowed && bytes_queued(out) < channel->capacity / 2
        && connection->carrier->borrow(connection, header + channel->capacity, &buffer)) {
        memcpy(buffer.message + header, out->open.message + header, bytes_queued(out));
        opal_list_prepend(&spares, &((staging_t *) out->open.handle)->item);
        fill_from(channel, buffer, bytes_queued(out));
        out->open_is_borrowed = true;
    }
}

/* Only on a connection that is up and has room, or a local flush would wait for the target. */
static bool try_in_place(osc_rdma_channel_t *channel, osc_rdma_encoder_t *encoder)
{
    osc_rdma_outbound_t *out = &channel->out;
    osc_rdma_connection_t *connection = &channel->connection;
    const size_t most
        = osc_rdma_min(osc_rdma_min(encoder->remaining, channel->capacity - sizeof encoder->record),
                       osc_rdma_min(encoder->target.left, encoder->origin.left));
    const size_t bytes = OPAL_DOWN_ALIGN(most, OSC_RDMA_LARGEST_ELEMENT, size_t);
    if (bytes < IN_PLACE_OPERAND || !connection->sends_in_place || NULL != out->open.message
        || OSC_RDMA_NOT_DEFERRED != out->deferred || 0 == out->acknowledged
        || 0 != OSC_RDMA_LOAD(&connection->in_transit)
        || (NULL != encoder->element && OSC_RDMA_PAIR == encoder->element->number)) {
        return false;
    }
    struct {
        osc_rdma_fragment_t header;
        osc_rdma_record_t record;
    } front = {next_request(channel, sizeof front.record + bytes, bytes == encoder->remaining),
               encoder->record};
    front.record.address = encoder->target.address;
    front.record.length = (uint32_t) bytes;
    if (!connection->carrier->send_in_place(&out->zero_copy, &front, sizeof front,
                                            (const void *) encoder->origin.address, bytes)) {
        return false;
    }
    count_request(channel, &front.header);
    osc_rdma_cursor_advance(&encoder->target, bytes);
    osc_rdma_cursor_advance(&encoder->origin, bytes);
    encoder->remaining -= bytes;
    return true;
}

bool osc_rdma_fragment_fill(osc_rdma_channel_t *channel, osc_rdma_encoder_t *encoder,
                            bool may_send_in_place)
{
    const osc_rdma_record_t *record = &encoder->record;
    if (NULL == channel->out.open.message && !osc_rdma_outbox_has_credit(channel)) {
        return false;
    }
    if (may_send_in_place && try_in_place(channel, encoder)) {
        return true;
    }
    osc_rdma_fragment_open(channel);
    if (osc_rdma_record_operand(record->kind, record->op, encoder->remaining) >= LONG_OPERAND
        && (!osc_rdma_record_fetches(record->kind)
            || channel->out.batch.reply_room >= LONG_OPERAND)) {
        move_to_carrier(channel);
    }
    return osc_rdma_encode(encoder, &channel->out.batch);
}

void osc_rdma_outbox_ask(osc_rdma_channel_t *channel)
{
    const osc_rdma_outbound_t *out = &channel->out;
    if (!osc_rdma_fragment_ship(channel, true) && out->asked < out->sent
        && out->acknowledged < out->sent) {
        const osc_rdma_fragment_t header = next_request(channel, 0, true);
        count_request(channel, &header);
        osc_rdma_channel_send(channel, &header);
    }
}

void osc_rdma_outbox_take_reply(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header,
                                const char *payload)
{
    osc_rdma_outbound_t *out = &channel->out;
    osc_rdma_fetches_t *fetches = &out->batch.fetches;
    const uint64_t bytes = header->is_refusal ? header->withheld : header->bytes;
    if (bytes > fetches->requested - fetches->received || header->acknowledged > out->sent) {
        osc_rdma_abort("rank %d answered what was not asked", channel->super.peer->rank);
    }
    if (header->is_refusal) {
        osc_rdma_peer_fail_late(channel->super.peer, OMPI_ERR_RMA_RANGE);
    }
    osc_rdma_fetches_deliver(fetches, header->is_refusal ? NULL : payload, bytes);
    out->acknowledged = header->acknowledged;
    if (out->acknowledged > out->lock_position) {
        out->deferred = OSC_RDMA_NOT_DEFERRED;
    }
    leave_if_quiet(channel);
}
