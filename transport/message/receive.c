/* SPDX-License-Identifier: BSD-3-Clause */
/* Receives fragments, puts them in order, and retries from progress whatever could not go on. */
#include "compat/runtime.h"
#include "opal/class/opal_lifo.h"
#include "protocol/split.h"
#include "transport/message/channel.h"

typedef struct {
    opal_list_item_t item;
    size_t done;
    osc_rdma_fragment_t header;
    char payload[];
} kept_t;

osc_rdma_messages_t osc_rdma_messages;

static bool started;

/* Fragments that came while the lock was held, or before their window was ready. */
static opal_lifo_t put_off;

static kept_t *copy_of(const osc_rdma_fragment_t *header, const char *payload, size_t done)
{
    kept_t *kept = osc_rdma_essential(malloc(sizeof *kept + header->bytes));
    OBJ_CONSTRUCT(&kept->item, opal_list_item_t);
    kept->done = done;
    kept->header = *header;
    memcpy(kept->payload, payload, header->bytes);
    return kept;
}

static osc_rdma_stream_t *stream_of(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header)
{
    return OSC_RDMA_FRAGMENT_REPLY == header->kind ? &channel->out.replies : &channel->in.requests;
}

/* Works on the fragment whose turn it is. */
static bool consume(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header,
                    const char *payload, size_t *done)
{
    if (OSC_RDMA_FRAGMENT_REPLY == header->kind) {
        osc_rdma_outbox_take_reply(channel, header, payload);
    } else if (!osc_rdma_target_serve(channel, header, payload, done)) {
        osc_rdma_hook_join_progress(&channel->parked, &osc_rdma_messages.parked);
        return false;
    }
    stream_of(channel, header)->position = osc_rdma_fragment_end(header);
    return true;
}

static kept_t *next_in_turn(osc_rdma_stream_t *stream)
{
    kept_t *first = (kept_t *) opal_list_get_first(&stream->kept);
    return !opal_list_is_empty(&stream->kept) && first->header.position == stream->position ? first
                                                                                            : NULL;
}

static int consume_kept(osc_rdma_channel_t *channel, osc_rdma_stream_t *stream)
{
    int consumed = 0;
    for (kept_t *kept; NULL != (kept = next_in_turn(stream))
                       && consume(channel, &kept->header, kept->payload, &kept->done);
         consumed++) {
        free(opal_list_remove_first(&stream->kept));
    }
    return consumed;
}

static void keep_in_order(osc_rdma_stream_t *stream, kept_t *kept)
{
    opal_list_item_t *after = opal_list_get_end(&stream->kept);
    while (opal_list_get_prev(after) != opal_list_get_end(&stream->kept)
           && ((kept_t *) opal_list_get_prev(after))->header.position > kept->header.position) {
        after = opal_list_get_prev(after);
    }
    opal_list_insert_pos(&stream->kept, after, &kept->item);
}

static bool receive_on(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header,
                       const char *payload)
{
    if (header->kind > OSC_RDMA_FRAGMENT_REPLY) {
        return osc_rdma_call_receive(channel, header);
    }
    osc_rdma_stream_t *stream = stream_of(channel, header);
    size_t done = 0;
    if (header->position < stream->position) {
        return false;
    }
    if (header->position == stream->position && consume(channel, header, payload, &done)) {
        (void) consume_kept(channel, stream);
    } else {
        keep_in_order(stream, copy_of(header, payload, done));
    }
    return true;
}

/* False if the fragment must wait. One for a window that has gone is dropped. */
static bool deliver(const osc_rdma_fragment_t *header, const char *payload)
{
    osc_rdma_context_t *context = osc_rdma_context_find(header->window);
    if (NULL == context || !OSC_RDMA_LOAD(&context->ready)) {
        return NULL == context;
    }
    osc_rdma_endpoint_t *endpoint
        = header->source < (uint32_t) context->size ? osc_rdma_atomics_endpoint(
              osc_rdma_essential(osc_rdma_peer(context, (int) header->source)))
                                                    : NULL;
    if (NULL == endpoint || &osc_rdma_message_endpoint_ops != endpoint->ops
        || !receive_on(osc_rdma_channel(endpoint), header, payload)) {
        osc_rdma_abort("a message from rank %u is corrupt, or came twice", header->source);
    }
    return true;
}

void osc_rdma_message_receive(const char *data, size_t bytes)
{
    osc_rdma_fragment_t header = {0};
    bool delivered = false;
    memcpy(&header, data, osc_rdma_min(bytes, sizeof header));
    if (bytes < sizeof header + header.bytes) {
        osc_rdma_abort("a message was cut short");
    }
    OSC_RDMA_POKE(&osc_rdma_messages.activity, OSC_RDMA_PEEK(&osc_rdma_messages.activity) + 1);
    if (osc_rdma_thread_trylock(&osc_rdma_messages.lock)) {
        delivered = deliver(&header, data + sizeof header);
        osc_rdma_thread_unlock(&osc_rdma_messages.lock);
    }
    if (!delivered) {
        opal_lifo_push(&put_off, &copy_of(&header, data + sizeof header, 0)->item);
    }
}

static int take_up_put_off(void)
{
    int delivered = 0;
    opal_list_t oldest_first;
    OBJ_CONSTRUCT(&oldest_first, opal_list_t);
    for (opal_list_item_t *item; NULL != (item = opal_lifo_pop(&put_off));) {
        opal_list_prepend(&oldest_first, item);
    }
    for (kept_t *kept; NULL != (kept = (kept_t *) opal_list_remove_first(&oldest_first));) {
        if (deliver(&kept->header, kept->payload)) {
            free(kept);
            delivered++;
        } else {
            opal_lifo_push(&put_off, &kept->item);
        }
    }
    OBJ_DESTRUCT(&oldest_first);
    return delivered;
}

static int retry(osc_rdma_channel_t *channel)
{
    osc_rdma_inbound_t *in = &channel->in;
    const int events = (0 != in->lock_call && osc_rdma_try_lock_for(channel, in->attempt.mode))
                       + consume_kept(channel, &in->requests);
    if (0 == in->lock_call && NULL == next_in_turn(&in->requests)) {
        osc_rdma_hook_leave(&channel->parked);
    }
    return events;
}

/* The deferral may send, and so is called without the lock. */
static void tell_deferrals(void)
{
    while (!opal_list_is_empty(&osc_rdma_messages.denied)) {
        osc_rdma_channel_t *channel
            = ((osc_rdma_hook_t *) opal_list_get_first(&osc_rdma_messages.denied))->channel;
        osc_rdma_hook_leave(&channel->denied);
        osc_rdma_thread_unlock(&osc_rdma_messages.lock);
        channel->out.deferral->denied(channel->super.peer);
        osc_rdma_thread_lock(&osc_rdma_messages.lock);
        channel->out.deferred = OSC_RDMA_TO_RETAKE;
    }
}

static int progress(void)
{
    osc_rdma_messages_t *all = &osc_rdma_messages;
    if ((opal_lifo_is_empty(&put_off) && !OSC_RDMA_PEEK(&all->has_work))
        || !osc_rdma_thread_trylock(&all->lock)) {
        return 0;
    }
    osc_rdma_hook_t *hook;
    osc_rdma_hook_t *next;
    int events = opal_lifo_is_empty(&put_off) ? 0 : take_up_put_off();
    OPAL_LIST_FOREACH_SAFE (hook, next, &all->parked, osc_rdma_hook_t) {
        events += retry(hook->channel);
    }
    tell_deferrals();
    OPAL_LIST_FOREACH_SAFE (hook, next, &all->open, osc_rdma_hook_t) {
        events += osc_rdma_fragment_ship(hook->channel, false);
    }
    OSC_RDMA_POKE(&all->has_work, !opal_list_is_empty(&all->parked));
    osc_rdma_thread_unlock(&all->lock);
    return events;
}

void osc_rdma_receiving_init(void)
{
    osc_rdma_thread_lock(&osc_rdma_messages.lock);
    if (!started) {
        OBJ_CONSTRUCT(&put_off, opal_lifo_t);
        OBJ_CONSTRUCT(&osc_rdma_messages.open, opal_list_t);
        OBJ_CONSTRUCT(&osc_rdma_messages.parked, opal_list_t);
        OBJ_CONSTRUCT(&osc_rdma_messages.denied, opal_list_t);
        osc_rdma_fragments_init();
        (void) opal_progress_register(progress);
        started = true;
    }
    osc_rdma_thread_unlock(&osc_rdma_messages.lock);
}

void osc_rdma_receiving_finalize(void)
{
    if (started) {
        (void) opal_progress_unregister(progress);
        for (opal_list_item_t *kept; NULL != (kept = opal_lifo_pop(&put_off));) {
            free(kept);
        }
        osc_rdma_fragments_finalize();
        started = false;
    }
}
