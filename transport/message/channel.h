/* SPDX-License-Identifier: BSD-3-Clause */
/* All that passes between two ranks of a window by message. Unless it says otherwise, a function
 * here needs osc_rdma_messages.lock, and never waits. */
#ifndef OSC_RDMA_TRANSPORT_MESSAGE_CHANNEL_H
#define OSC_RDMA_TRANSPORT_MESSAGE_CHANNEL_H

#include "common/thread_lock.h"
#include "net/carrier.h"
#include "protocol/encode.h"
#include "protocol/lock.h"
#include "transport/message/fragment.h"

typedef struct osc_rdma_channel osc_rdma_channel_t;

/* A channel's place in one list. */
typedef struct {
    opal_list_item_t item;
    opal_list_t *list; /* NULL while it is in none */
    osc_rdma_channel_t *channel;
} osc_rdma_hook_t;

typedef struct {
    osc_rdma_iface_t super;
    osc_rdma_carrier_t *carrier;
    opal_list_t unacknowledged; /* the channels that a remote flush waits for */
    opal_list_t unsettled;      /* and those that another may */
} osc_rdma_message_iface_t;

typedef struct {
    uint64_t position;
    opal_list_t kept; /* in order: fragments that came early, or could not be finished */
} osc_rdma_stream_t;

typedef enum {
    OSC_RDMA_NOT_DEFERRED,
    OSC_RDMA_DEFERRED,
    OSC_RDMA_DENIED,    /* and its deferral has yet to be told */
    OSC_RDMA_TO_RETAKE, /* it has been */
} osc_rdma_deferred_t;

/* Our operations on the peer. */
typedef struct {
    osc_rdma_batch_t batch;
    osc_rdma_send_buffer_t open; /* the fragment that they collect in, if `message` is set */
    bool open_is_borrowed;
    uint64_t requested_before; /* fetches.requested when it was opened */
    uint64_t sent, asked, acknowledged;
    size_t unanswered;
    uint64_t flush_goals[2], fetch_goal; /* of flushes of all peers, by whether they are remote */
    osc_rdma_stream_t replies;
    osc_rdma_zero_copy_t zero_copy; /* of operands */

    opal_list_t calls; /* that have not returned */
    uint64_t calls_made;
    bool awaits_lock;
    uint64_t blocking_word;

    osc_rdma_deferred_t deferred;
    uint64_t lock_position; /* of the request with that lock */
    const osc_rdma_deferral_t *deferral;
} osc_rdma_outbound_t;

/* The peer's operations on us. */
typedef struct {
    osc_rdma_stream_t requests;
    uint64_t replied;
    osc_rdma_zero_copy_t zero_copy; /* of replies from the window */
    osc_rdma_attempt_t attempt;     /* on our lock */
    osc_rdma_backoff_t backoff;
    uint64_t lock_call; /* that the attempt is for, or 0 if it is for a request */
    bool denied, resumed;
} osc_rdma_inbound_t;

struct osc_rdma_channel {
    osc_rdma_endpoint_t super;
    osc_rdma_outbound_t out;
    osc_rdma_inbound_t in;
    osc_rdma_message_iface_t *iface;
    osc_rdma_connection_t connection;
    size_t capacity; /* of a fragment, after its header */
    osc_rdma_hook_t open, unacknowledged, unsettled, parked, denied;
};

typedef struct {
    osc_rdma_thread_lock_t lock; /* a callback that finds it held leaves its fragment for later */
    bool has_work;               /* for progress; a hint, without the lock */
    opal_list_t open;            /* channels with an open fragment, oldest first */
    opal_list_t parked;          /* those with a request or a LOCK that could not go on */
    opal_list_t denied;
    uint64_t activity; /* grows with every fragment received */
} osc_rdma_messages_t;

extern osc_rdma_messages_t osc_rdma_messages;

OSC_RDMA_INLINE osc_rdma_channel_t *osc_rdma_channel(osc_rdma_endpoint_t *endpoint)
{
    return (osc_rdma_channel_t *) endpoint;
}

OSC_RDMA_INLINE void osc_rdma_hook_join(osc_rdma_hook_t *hook, opal_list_t *list)
{
    assert(osc_rdma_holds(&osc_rdma_messages.lock));
    if (NULL == hook->list) {
        hook->list = list;
        opal_list_append(list, &hook->item);
    }
}

/* For the lists of osc_rdma_messages. */
OSC_RDMA_INLINE void osc_rdma_hook_join_progress(osc_rdma_hook_t *hook, opal_list_t *list)
{
    osc_rdma_hook_join(hook, list);
    OSC_RDMA_POKE(&osc_rdma_messages.has_work, true);
}

OSC_RDMA_INLINE void osc_rdma_hook_leave(osc_rdma_hook_t *hook)
{
    if (NULL != hook->list) {
        opal_list_remove_item(hook->list, &hook->item);
        hook->list = NULL;
    }
}

OSC_RDMA_INLINE osc_rdma_fragment_t osc_rdma_fragment_for(const osc_rdma_channel_t *channel,
                                                          osc_rdma_fragment_kind_t kind)
{
    const osc_rdma_peer_t *peer = channel->super.peer;
    return (osc_rdma_fragment_t){
        .window = peer->id, .source = (uint32_t) peer->context->rank, .kind = (uint8_t) kind};
}

/* The payload follows the header in memory. It is copied. */
OSC_RDMA_INLINE void osc_rdma_channel_send(osc_rdma_channel_t *channel,
                                           const osc_rdma_fragment_t *fragment)
{
    assert(osc_rdma_holds(&osc_rdma_messages.lock));
    channel->connection.carrier->send(&channel->connection, fragment,
                                      sizeof *fragment + fragment->bytes);
}

OSC_RDMA_INLINE void osc_rdma_channel_send_borrowed(osc_rdma_channel_t *channel,
                                                    osc_rdma_send_buffer_t buffer,
                                                    const osc_rdma_fragment_t *header)
{
    memcpy(buffer.message, header, sizeof *header);
    channel->connection.carrier->send_borrowed(&channel->connection, buffer,
                                               sizeof *header + header->bytes);
}

/* outbox.c */
bool osc_rdma_outbox_has_credit(const osc_rdma_channel_t *channel);

/* Opens a fragment if none is open. */
void osc_rdma_fragment_open(osc_rdma_channel_t *channel);

/* Encodes what it can of an operation, given credit. False if it needs more room or credit. */
bool osc_rdma_fragment_fill(osc_rdma_channel_t *channel, osc_rdma_encoder_t *encoder,
                            bool may_send_in_place);

/* Sends the open fragment. False if it held nothing. */
bool osc_rdma_fragment_ship(osc_rdma_channel_t *channel, bool wants_reply);
void osc_rdma_fragment_discard(osc_rdma_channel_t *channel);

/* Sends all that is queued, and makes sure of a reply to the last of it. */
void osc_rdma_outbox_ask(osc_rdma_channel_t *channel);
void osc_rdma_outbox_take_reply(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header,
                                const char *payload);
void osc_rdma_fragments_init(void);
void osc_rdma_fragments_finalize(void);

/* calls.c. Sends a CONTROL or a LOCK. Its RETURN releases the completion. */
void osc_rdma_call_send(osc_rdma_channel_t *channel, osc_rdma_fragment_t fragment, uint64_t *result,
                        osc_rdma_completion_t *completion);

/* Takes any fragment that is in no stream. False if it makes no sense. */
bool osc_rdma_call_receive(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *fragment);

/* One try at our lock for the peer. If it sent a LOCK, success returns that. */
bool osc_rdma_try_lock_for(osc_rdma_channel_t *channel, osc_rdma_lock_mode_t mode);

/* target.c. Goes on from `*done`; false if it must be called again. */
bool osc_rdma_target_serve(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header,
                           const char *payload, size_t *done);

/* receive.c, without the lock. */
void osc_rdma_message_receive(const char *data, size_t bytes);
void osc_rdma_receiving_init(void);
void osc_rdma_receiving_finalize(void);

/* origin.c, likewise. */
extern const osc_rdma_endpoint_ops_t osc_rdma_message_endpoint_ops;
void osc_rdma_message_start_flush_all(osc_rdma_iface_t *super, osc_rdma_scope_t scope);
void osc_rdma_message_flush_all(osc_rdma_iface_t *super, osc_rdma_scope_t scope);
void osc_rdma_channel_await_departure(const osc_rdma_channel_t *channel);

/* async.c, likewise. They bracket the life of a window. */
void osc_rdma_async_start(void);
void osc_rdma_async_stop(void);

#endif
