/* SPDX-License-Identifier: BSD-3-Clause */
/* Serves a peer's requests, and answers them. */
#include "compat/runtime.h"
#include "protocol/apply.h"
#include "protocol/signal.h"
#include "transport/message/channel.h"

/* From this size a reply is sent from the window, or written straight into the carrier's buffer. */
enum { LONG_REPLY = 4096 };

/* The reply that is being collected. */
typedef struct {
    osc_rdma_channel_t *channel;
    osc_rdma_apply_t apply;
    osc_rdma_send_buffer_t borrowed; /* if its `message` is set */
    char *start;
    uint64_t request_end;
    bool owes_acknowledgement;
} answer_t;

static struct {
    osc_rdma_fragment_t header;
    char payload[OSC_RDMA_LARGEST_FRAGMENT];
} staged;

static void collect_in(answer_t *answer, char *start, size_t room)
{
    answer->start = answer->apply.reply = start;
    answer->apply.reply_end = start + room;
}

static osc_rdma_fragment_t next_reply(const answer_t *answer, size_t bytes, bool ends_request)
{
    const osc_rdma_inbound_t *in = &answer->channel->in;
    osc_rdma_fragment_t header = osc_rdma_fragment_for(answer->channel, OSC_RDMA_FRAGMENT_REPLY);
    header.position = in->replied;
    header.acknowledged = ends_request ? answer->request_end : in->requests.position;
    header.bytes = (uint32_t) bytes;
    return header;
}

static void send_staged(const answer_t *answer, osc_rdma_fragment_t header)
{
    staged.header = header;
    answer->channel->in.replied = osc_rdma_fragment_end(&header);
    osc_rdma_channel_send(answer->channel, &staged.header);
}

static void send_answer(answer_t *answer, bool ends_request)
{
    osc_rdma_channel_t *channel = answer->channel;
    size_t bytes = (size_t) (answer->apply.reply - answer->start);
    if (NULL != answer->borrowed.message) {
        const osc_rdma_fragment_t header = next_reply(answer, bytes, ends_request);
        channel->in.replied = osc_rdma_fragment_end(&header);
        osc_rdma_channel_send_borrowed(channel, answer->borrowed, &header);
        answer->borrowed.message = NULL;
    } else if (0 != bytes || ends_request) {
        /* The peer sized its records by its own carrier's limit, which ours may be under. */
        for (; bytes > channel->capacity; bytes -= channel->capacity) {
            send_staged(answer, next_reply(answer, channel->capacity, false));
            memmove(staged.payload, staged.payload + channel->capacity, bytes - channel->capacity);
        }
        send_staged(answer, next_reply(answer, bytes, ends_request));
    }
    collect_in(answer, staged.payload, LONG_REPLY - 1);
}

/* A message of its own pays for a reply that is long, or is the only one. */
static bool is_worth_own_message(const answer_t *answer)
{
    enum { VERY_LONG_REPLY = 32768 };
    const osc_rdma_apply_t *apply = &answer->apply;
    return apply->wanted <= answer->channel->capacity
           && (apply->wanted >= VERY_LONG_REPLY
               || (apply->wanted >= LONG_REPLY && apply->reply == answer->start
                   && apply->next + sizeof(osc_rdma_record_t) == apply->end));
}

/* Answers the next record straight from the window, if it can. */
static bool answer_in_place(answer_t *answer)
{
    osc_rdma_channel_t *channel = answer->channel;
    osc_rdma_apply_t *apply = &answer->apply;
    const char *source = channel->connection.sends_in_place && is_worth_own_message(answer)
                             ? osc_rdma_apply_source(apply)
                             : NULL;
    if (NULL == source) {
        return false;
    }
    send_answer(answer, false);
    const char *after = apply->next + sizeof(osc_rdma_record_t);
    const osc_rdma_fragment_t header = next_reply(answer, apply->wanted, after == apply->end);
    if (!channel->connection.carrier->send_in_place(&channel->in.zero_copy, &header, sizeof header,
                                                    source, apply->wanted)) {
        return false;
    }
    channel->in.replied = osc_rdma_fragment_end(&header);
    apply->next = after;
    answer->owes_acknowledgement = answer->owes_acknowledgement && after != apply->end;
    return true;
}

static void make_room(answer_t *answer)
{
    osc_rdma_connection_t *connection = &answer->channel->connection;
    const size_t capacity = answer->channel->capacity;
    const size_t wanted = answer->apply.wanted;
    if (answer_in_place(answer)) {
        return;
    }
    if ((size_t) (answer->apply.reply - answer->start) + wanted > capacity) {
        send_answer(answer, false);
    }
    assert(NULL == answer->borrowed.message);
    const size_t used = (size_t) (answer->apply.reply - answer->start);
    if (wanted <= capacity
        && connection->carrier->borrow(connection, sizeof staged.header + capacity,
                                       &answer->borrowed)) {
        answer->start
            = memcpy(answer->borrowed.message + sizeof staged.header, answer->start, used);
        answer->apply.reply = answer->start + used;
    }
    answer->apply.reply_end = answer->start + osc_rdma_max(capacity, wanted);
}

static void refuse(answer_t *answer)
{
    send_answer(answer, false);
    osc_rdma_fragment_t header = next_reply(answer, 0, false);
    header.is_refusal = true;
    header.withheld = answer->apply.wanted;
    send_staged(answer, header);
}

/* Its origin has passed the gate, and so must not wait here: see protocol/gate.h. */
static bool take_deferred_exclusive(osc_rdma_channel_t *channel)
{
    const osc_rdma_peer_t *peer = channel->super.peer;
    osc_rdma_inbound_t *in = &channel->in;
    if (in->resumed
        || (!in->denied
            && osc_rdma_lock_seize(peer->context->control,
                                   osc_rdma_lock_share(OSC_RDMA_EXCLUSIVE, peer->rank)))) {
        in->denied = in->resumed = false;
        return true;
    }
    if (!in->denied) {
        const osc_rdma_fragment_t notice = osc_rdma_fragment_for(channel, OSC_RDMA_FRAGMENT_DENIED);
        osc_rdma_channel_send(channel, &notice);
        in->denied = true;
    }
    return false;
}

static osc_rdma_applied_t take_control(answer_t *answer)
{
    const osc_rdma_record_t *record = &answer->apply.control;
    osc_rdma_peer_t *peer = answer->channel->super.peer;
    const bool is_mode = OSC_RDMA_SHARED == record->op || OSC_RDMA_EXCLUSIVE == record->op;
    if (OSC_RDMA_RECORD_COMPLETE == record->kind) {
        osc_rdma_signal_deliver(peer, OSC_RDMA_SIGNAL_COMPLETE);
    } else if (OSC_RDMA_RECORD_UNLOCK == record->kind && is_mode) {
        osc_rdma_lock_release_mapped(peer->context->control,
                                     osc_rdma_lock_share(record->op, peer->rank));
    } else if (OSC_RDMA_RECORD_LOCK != record->kind || !is_mode) {
        return OSC_RDMA_APPLY_CORRUPT;
    } else if (OSC_RDMA_SHARED == record->op ? !osc_rdma_try_lock_for(answer->channel, record->op)
                                             : !take_deferred_exclusive(answer->channel)) {
        return OSC_RDMA_APPLY_BUSY;
    }
    answer->apply.next += sizeof *record;
    return OSC_RDMA_APPLY_CONTROL;
}

/* While a reply has yet to be read from the window, nothing may change that, nor let others. So
 * records go one by one, and only gets. */
static osc_rdma_applied_t apply_beside_zero_copy(osc_rdma_apply_t *apply)
{
    const char *end = apply->end;
    osc_rdma_record_t record = {0};
    memcpy(&record, apply->next, osc_rdma_min(sizeof record, (size_t) (end - apply->next)));
    if (OSC_RDMA_RECORD_GET != record.kind || OSC_RDMA_ONE_BLOCK != record.shape) {
        return apply->next == end ? OSC_RDMA_APPLIED : OSC_RDMA_APPLY_BUSY;
    }
    apply->end = apply->next + osc_rdma_min(sizeof record, (size_t) (end - apply->next));
    const osc_rdma_applied_t outcome = osc_rdma_apply(apply);
    apply->end = end;
    return outcome;
}

bool osc_rdma_target_serve(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *header,
                           const char *payload, size_t *done)
{
    answer_t answer = {.channel = channel,
                       .apply = {.next = payload + *done, .end = payload + header->bytes},
                       .request_end = osc_rdma_fragment_end(header),
                       .owes_acknowledgement = header->wants_reply};
    osc_rdma_applied_t outcome = OSC_RDMA_APPLIED;
    osc_rdma_apply_on_self(&answer.apply, channel->super.peer->context);
    collect_in(&answer, staged.payload, LONG_REPLY - 1);
    while (answer.apply.next != answer.apply.end && OSC_RDMA_APPLY_BUSY != outcome) {
        outcome = 0 == OSC_RDMA_LOAD(&channel->in.zero_copy.count)
                      ? osc_rdma_apply(&answer.apply)
                      : apply_beside_zero_copy(&answer.apply);
        if (OSC_RDMA_APPLY_CONTROL == outcome) {
            outcome = take_control(&answer);
        } else if (OSC_RDMA_APPLY_REFUSED == outcome) {
            refuse(&answer);
        } else if (OSC_RDMA_APPLY_NO_ROOM == outcome) {
            make_room(&answer);
        } else if (OSC_RDMA_APPLY_FAILED == outcome) {
            osc_rdma_abort("cannot copy to or from the accelerator (error %d)", answer.apply.error);
        }
        if (OSC_RDMA_APPLY_CORRUPT == outcome) {
            osc_rdma_abort("a message from rank %d is corrupt", channel->super.peer->rank);
        }
    }
    const bool finished = OSC_RDMA_APPLY_BUSY != outcome;
    send_answer(&answer, finished && answer.owes_acknowledgement);
    *done = (size_t) (answer.apply.next - payload);
    return finished;
}
