/* SPDX-License-Identifier: BSD-3-Clause */
/* Serves a peer's requests, and answers them. Runs in callbacks, so never waits. */
#include "path/message/apply.h"
#include "path/message/link.h"
#include "path/settings.h"

/* From this size a reply is written straight into the BTL's buffer. */
enum { LONG_REPLY = 8192 };

/* The reply that is being collected. */
typedef struct {
    osc_rdma_link_t *link;
    osc_rdma_apply_t apply;
    mca_btl_base_descriptor_t *borrowed;
    char *start;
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

static osc_rdma_fragment_t next_reply(osc_rdma_link_t *link, size_t bytes, uint64_t acknowledged)
{
    osc_rdma_fragment_t header = osc_rdma_fragment_for(link);
    header.flags = OSC_RDMA_IS_REPLY;
    header.sequence = ++link->replies_sent;
    header.acknowledged = acknowledged;
    header.bytes = (uint32_t) bytes;
    return header;
}

/* The peer sized its records by its own BTL's limit, which ours may be under. */
static void send_staged(osc_rdma_link_t *link, size_t bytes, uint64_t acknowledged)
{
    for (; bytes > link->capacity; bytes -= link->capacity) {
        staged.header = next_reply(link, link->capacity, link->requests.finished);
        osc_rdma_link_send(link, &staged.header);
        memmove(staged.payload, staged.payload + link->capacity, bytes - link->capacity);
    }
    staged.header = next_reply(link, bytes, acknowledged);
    osc_rdma_link_send(link, &staged.header);
}

static void send_answer(answer_t *answer, bool ends_request)
{
    osc_rdma_link_t *link = answer->link;
    const size_t bytes = (size_t) (answer->apply.reply - answer->start);
    const uint64_t acknowledged = link->requests.finished + ends_request;
    if (NULL != answer->borrowed) {
        const osc_rdma_fragment_t header = next_reply(link, bytes, acknowledged);
        osc_rdma_link_send_borrowed(link, answer->borrowed, &header);
        answer->borrowed = NULL;
    } else if (0 != bytes || ends_request) {
        send_staged(link, bytes, acknowledged);
    }
    collect_in(answer, staged.payload, LONG_REPLY);
}

/* Answers the next record straight from the window, if it can. */
static bool answer_in_place(answer_t *answer)
{
    osc_rdma_link_t *link = answer->link;
    osc_rdma_apply_t *apply = &answer->apply;
    const char *source = link->sends_in_place ? osc_rdma_apply_source(apply) : NULL;
    if (NULL == source) {
        return false;
    }
    const char *after = apply->next + sizeof(osc_rdma_record_t);
    const bool ends_request = after == apply->end;
    const osc_rdma_fragment_t header
        = next_reply(link, apply->wanted, link->requests.finished + ends_request);
    if (!osc_rdma_link_send_in_place(link, &header, source)) {
        link->replies_sent--;
        return false;
    }
    apply->next = after;
    answer->owes_acknowledgement = answer->owes_acknowledgement && !ends_request;
    return true;
}

static bool make_room(answer_t *answer)
{
    const size_t wanted = answer->apply.wanted;
    const size_t used = (size_t) (answer->apply.reply - answer->start);
    const size_t capacity = answer->link->capacity;
    if (NULL == answer->borrowed && wanted < LONG_REPLY && used + wanted <= capacity) {
        answer->apply.reply_end = answer->start + capacity;
        return true;
    }
    send_answer(answer, false);
    if (wanted >= LONG_REPLY && wanted <= capacity) {
        if (answer_in_place(answer)) {
            return true;
        }
        answer->borrowed = osc_rdma_link_borrow(answer->link, wanted);
    }
    collect_in(answer,
               NULL != answer->borrowed ? osc_rdma_borrowed_payload(answer->borrowed)
                                        : staged.payload,
               wanted);
    return wanted <= sizeof staged.payload;
}

static void send_notice(answer_t *answer, osc_rdma_fragment_flag_t flag, uint64_t amount)
{
    send_answer(answer, false);
    osc_rdma_fragment_t header = next_reply(answer->link, 0, answer->link->requests.finished);
    header.flags |= flag;
    header.amount = amount;
    osc_rdma_link_send(answer->link, &header);
}

static bool try_lock(answer_t *answer, osc_rdma_lock_mode_t mode)
{
    osc_rdma_link_t *link = answer->link;
    osc_rdma_attempt_t *attempt = &link->attempt;
    if (OSC_RDMA_UNLOCKED == attempt->mode) {
        *attempt = (osc_rdma_attempt_t){
            .mode = mode, .rank = link->peer->rank, .courtesy = &link->courtesy};
    }
    const bool first = !attempt->tried;
    const int holder = osc_rdma_lock_writer(attempt->seen);
    if (osc_rdma_lock_try(answer->apply.peer, attempt)) {
        attempt->mode = OSC_RDMA_UNLOCKED;
        return true;
    }
    if (0 != osc_rdma_settings.stall_seconds
        && (first || holder != osc_rdma_lock_writer(attempt->seen))) {
        send_notice(answer, OSC_RDMA_IS_BLOCKED, attempt->seen);
    }
    return false;
}

static void take_signal(osc_rdma_peer_t *from, unsigned signal)
{
    if (OSC_RDMA_SIGNAL_POST == signal) {
        OSC_RDMA_STORE(&from->message_parity, !from->message_parity);
    } else {
        (void) osc_rdma_control_add(from->domain->self, osc_rdma_signal_word(signal), 1);
    }
}

static osc_rdma_applied_t take_control(answer_t *answer)
{
    const osc_rdma_record_t *record = &answer->apply.control;
    const bool is_mode = OSC_RDMA_SHARED == record->op || OSC_RDMA_EXCLUSIVE == record->op;
    /* An unlock or a signal lets others change what a reply has yet to read. */
    if (0 != OSC_RDMA_LOAD(&answer->link->on_loan)) {
        return OSC_RDMA_APPLY_BUSY;
    }
    if (OSC_RDMA_RECORD_NOTIFY == record->kind && record->op < OSC_RDMA_SIGNALS) {
        take_signal(answer->link->peer, record->op);
    } else if (OSC_RDMA_RECORD_UNLOCK == record->kind && is_mode) {
        osc_rdma_lock_release(answer->apply.peer, record->op, answer->link->peer->rank);
    } else if (OSC_RDMA_RECORD_LOCK != record->kind || !is_mode) {
        return OSC_RDMA_APPLY_CORRUPT;
    } else if (!try_lock(answer, record->op)) {
        return OSC_RDMA_APPLY_BUSY;
    }
    answer->apply.next += sizeof *record;
    return OSC_RDMA_APPLY_CONTROL;
}

bool osc_rdma_target_serve(osc_rdma_link_t *link, const osc_rdma_fragment_t *header,
                           const char *payload, size_t *done)
{
    answer_t answer = {.link = link,
                       .apply = {.peer = link->peer->domain->self,
                                 .next = payload + *done,
                                 .end = payload + header->bytes},
                       .owes_acknowledgement = 0 != (header->flags & OSC_RDMA_WANTS_REPLY)};
    osc_rdma_applied_t outcome;
    collect_in(&answer, staged.payload, LONG_REPLY);
    do {
        outcome = osc_rdma_apply(&answer.apply);
        if (OSC_RDMA_APPLY_CONTROL == outcome) {
            outcome = take_control(&answer);
        } else if (OSC_RDMA_APPLY_REFUSED == outcome) {
            send_notice(&answer, OSC_RDMA_WAS_REFUSED, answer.apply.wanted);
        } else if (OSC_RDMA_APPLY_NO_ROOM == outcome && !make_room(&answer)) {
            outcome = OSC_RDMA_APPLY_CORRUPT;
        }
        if (OSC_RDMA_APPLY_CORRUPT == outcome) {
            osc_rdma_abort("a message from rank %d is corrupt", link->peer->rank);
        }
    } while (OSC_RDMA_APPLIED != outcome && OSC_RDMA_APPLY_BUSY != outcome);

    const bool finished = OSC_RDMA_APPLIED == outcome;
    send_answer(&answer, finished && answer.owes_acknowledgement);
    *done = (size_t) (answer.apply.next - payload);
    return finished;
}
