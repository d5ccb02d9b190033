/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/copy/outbox.h"

#include "protocol/apply.h"
#include "protocol/control.h"
#include "transport/copy/cross.h"

/* We wait for a claim about as long as copying would take, which bounds the loss either way. */
enum {
    TIMEOUT = 2000, /* nanoseconds */
    TIMEOUT_PER_BLOCK = 100,
    BYTES_PER_NANOSECOND = 4,
    POLLS_PER_CLOCK = 16,
};

/* A batch is offered each time it has grown this much, so that the target works while we fill. */
enum { GROWTH = 4096 };

osc_rdma_outboxes_t osc_rdma_outboxes;

static osc_rdma_mailbox_buffer_t *buffer_at(unsigned number)
{
    return &osc_rdma_own_mailbox->buffers[number];
}

/* Its last user may have left a request unanswered, so we go on from its sequence. */
static void take_slot(osc_rdma_neighbour_t *neighbour)
{
    osc_rdma_outbox_t *outbox = &neighbour->outbox;
    for (size_t word = 0; word < OSC_RDMA_SLOT_WORDS && NULL == outbox->slot; word++) {
        uint64_t *taken = &neighbour->mailbox->taken[word];
        for (uint64_t seen = OSC_RDMA_PEEK(taken); UINT64_MAX != seen && NULL == outbox->slot;) {
            if (__atomic_compare_exchange_n(taken, &seen, seen | (seen + 1), false,
                                            __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
                outbox->slot
                    = &neighbour->mailbox->slots[64 * word + (size_t) __builtin_ctzll(~seen)];
                outbox->sequence = outbox->slot->request.sequence;
            }
        }
    }
}

static OSC_RDMA_OUT_OF_LINE void ring(osc_rdma_outbox_t *outbox)
{
    osc_rdma_mailbox_t *mailbox = OSC_RDMA_CONTAINER(outbox, osc_rdma_neighbour_t, outbox)->mailbox;
    const size_t slot = (size_t) (outbox->slot - mailbox->slots);
    __atomic_fetch_or(&mailbox->doorbells[slot / 64], UINT64_C(1) << slot % 64, __ATOMIC_RELEASE);
    __atomic_fetch_or(&mailbox->rung, UINT64_C(1) << slot / 64, __ATOMIC_RELEASE);
    outbox->has_rung = true;
}

OSC_RDMA_INLINE bool is_answered(osc_rdma_outbox_t *outbox)
{
    const osc_rdma_slot_answer_t *answer = &outbox->slot->answer;
    if (OSC_RDMA_LOAD(&answer->sequence) == outbox->sequence) {
        return true;
    }
    if (!outbox->has_rung && !OSC_RDMA_PEEK(&answer->listening)) {
        ring(outbox);
    }
    return false;
}

static bool may_post(osc_rdma_peer_t *peer)
{
    osc_rdma_neighbour_t *neighbour = osc_rdma_neighbour_of(peer);
    if (peer->context->may_send && OPAL_UNLIKELY(NULL == neighbour->outbox.slot)) {
        take_slot(neighbour);
    }
    return peer->context->may_send && NULL != neighbour->outbox.slot;
}

bool osc_rdma_outbox_is_heeded(osc_rdma_peer_t *peer)
{
    return may_post(peer) && is_answered(&osc_rdma_neighbour_of(peer)->outbox);
}

static void count_opened(osc_rdma_outbox_t *outbox)
{
    assert(osc_rdma_holds(&osc_rdma_outboxes.lock));
    if (outbox->opened++ == outbox->finished) {
        opal_list_append(&osc_rdma_outboxes.active, &outbox->item);
        OSC_RDMA_POKE(&osc_rdma_outboxes.any_active, true);
    }
}

bool osc_rdma_outbox_open(osc_rdma_peer_t *peer)
{
    osc_rdma_outbox_t *outbox = &osc_rdma_neighbour_of(peer)->outbox;
    osc_rdma_batch_t *batch = &outbox->batch;
    const unsigned buffer = (unsigned) __builtin_ctz(~osc_rdma_outboxes.buffers_used);
    assert(NULL == outbox->open_peer);
    if (buffer >= OSC_RDMA_BUFFERS) {
        return false;
    }
    if (NULL != outbox->slot && osc_rdma_outbox_is_idle(outbox)) {
        osc_rdma_prefetch_for_write(&outbox->slot->request); /* a flush may follow at once */
    }
    count_opened(outbox);
    osc_rdma_outboxes.buffers_used |= 1U << buffer;
    outbox->open_peer = peer;
    outbox->open_buffer = (uint8_t) buffer;
    batch->next = buffer_at(buffer)->records;
    batch->end = batch->next + GROWTH;
    batch->reply_room = OSC_RDMA_BUFFER_REPLIES;
    batch->blocks = 0;
    batch->accumulates = false;
    return true;
}

bool osc_rdma_outbox_grow(osc_rdma_outbox_t *outbox, size_t bytes)
{
    const char *limit = buffer_at(outbox->open_buffer)->records + OSC_RDMA_BUFFER_RECORDS;
    const size_t more = osc_rdma_min(bytes + GROWTH, (size_t) (limit - outbox->batch.end));
    outbox->batch.end += more;
    return 0 != more;
}

static bool fits_in_slot(const osc_rdma_sealed_t *sealed)
{
    return sealed->bytes <= OSC_RDMA_SLOT_BYTES && sealed->reply_bytes <= OSC_RDMA_SLOT_BYTES;
}

/* `records` has at least as many bytes as a slot. */
static void post(osc_rdma_outbox_t *outbox, uint8_t buffer, const void *records)
{
    const osc_rdma_sealed_t *sealed = &outbox->sealed;
    osc_rdma_slot_request_t *request = &outbox->slot->request;
    request->window = (uint32_t) sealed->peer->id;
    request->origin = (uint16_t) sealed->peer->context->local_index;
    request->bytes = (uint16_t) sealed->bytes;
    request->buffer = buffer;
    request->accumulates = sealed->accumulates;
    memcpy(request->records, records, sizeof request->records);
    OSC_RDMA_STORE(&request->sequence, ++outbox->sequence);

    outbox->state = sealed->needs_target ? OSC_RDMA_CLAIMED : OSC_RDMA_POSTED;
    outbox->has_rung = false;
    outbox->polls = 0;
    outbox->deadline = 0;
    if (!OSC_RDMA_PEEK(&outbox->slot->answer.listening)) {
        ring(outbox);
    }
}

static void try_posting(osc_rdma_outbox_t *outbox)
{
    const osc_rdma_sealed_t *sealed = &outbox->sealed;
    if (osc_rdma_outbox_is_heeded(sealed->peer)) {
        post(outbox, fits_in_slot(sealed) ? OSC_RDMA_RECORDS_IN_SLOT : sealed->buffer,
             buffer_at(sealed->buffer)->records);
    } else {
        outbox->state = sealed->needs_target ? OSC_RDMA_UNPOSTED : OSC_RDMA_TAKEN_BACK;
    }
}

static void seal(osc_rdma_outbox_t *outbox)
{
    osc_rdma_batch_t *batch = &outbox->batch;
    osc_rdma_peer_t *peer = outbox->open_peer;
    outbox->sealed = (osc_rdma_sealed_t){
        .peer = peer,
        .buffer = outbox->open_buffer,
        .bytes = (size_t) (batch->next - buffer_at(outbox->open_buffer)->records),
        .reply_bytes = OSC_RDMA_BUFFER_REPLIES - batch->reply_room,
        .accumulates = batch->accumulates,
        .needs_target
        = OSC_RDMA_PEEK(&osc_rdma_neighbour_of(peer)->refuses_copies) && may_post(peer)};
    outbox->timeout = TIMEOUT + batch->blocks * TIMEOUT_PER_BLOCK
                      + (outbox->sealed.bytes + outbox->sealed.reply_bytes) / BYTES_PER_NANOSECOND;
    outbox->open_peer = NULL;
    batch->next = batch->end = NULL;
}

void osc_rdma_outbox_offer(osc_rdma_peer_t *peer, const osc_rdma_split_copy_t *split, bool *done)
{
    osc_rdma_outbox_t *outbox = &osc_rdma_neighbour_of(peer)->outbox;
    const osc_rdma_slot_request_t padded = {.split = *split};
    assert(osc_rdma_outbox_is_idle(outbox) && is_answered(outbox));
    count_opened(outbox);
    outbox->sealed = (osc_rdma_sealed_t){.peer = peer, .split_done = done};
    outbox->timeout = TIMEOUT;
    post(outbox, OSC_RDMA_SPLIT_COPY_IN_SLOT, padded.records);
}

/* With no `replies`, nothing is written to the results. */
static void finish(osc_rdma_outbox_t *outbox, const char *replies)
{
    const osc_rdma_sealed_t sealed = outbox->sealed;
    outbox->sealed.peer = NULL;
    /* The target can fill the next batch's replies while we copy these. */
    if (NULL != outbox->open_peer && NULL != replies && !fits_in_slot(&sealed)) {
        seal(outbox);
        try_posting(outbox);
    }
    if (0 != sealed.reply_bytes) {
        osc_rdma_fetches_deliver(&outbox->batch.fetches, replies, sealed.reply_bytes);
    }
    if (NULL == sealed.split_done) {
        osc_rdma_outboxes.buffers_used &= ~(1U << sealed.buffer);
    }
    if (++outbox->finished == outbox->opened) {
        opal_list_remove_item(&osc_rdma_outboxes.active, &outbox->item);
        OSC_RDMA_STORE(&osc_rdma_outboxes.any_active,
                       !opal_list_is_empty(&osc_rdma_outboxes.active));
    }
}

static void fail(osc_rdma_outbox_t *outbox, int error)
{
    osc_rdma_peer_fail_late(outbox->sealed.peer, error);
    finish(outbox, NULL);
}

static void take_answer(osc_rdma_outbox_t *outbox)
{
    const osc_rdma_sealed_t *sealed = &outbox->sealed;
    const osc_rdma_slot_answer_t *answer = &outbox->slot->answer;
    osc_rdma_transport_counters_t *counters = &sealed->peer->context->counters;
    if (NULL != sealed->split_done) {
        *sealed->split_done = OMPI_SUCCESS == answer->error;
        OSC_RDMA_POKE(&counters->split_copies, counters->split_copies + *sealed->split_done);
        finish(outbox, NULL);
    } else if (OPAL_UNLIKELY(OMPI_SUCCESS != answer->error)) {
        fail(outbox, answer->error);
    } else {
        OSC_RDMA_POKE(&counters->mailbox_claims, counters->mailbox_claims + 1);
        finish(outbox, fits_in_slot(sealed) ? answer->replies : buffer_at(sealed->buffer)->replies);
    }
}

/* Keeps what is left of the batch, for the target to carry out when it next looks. */
static void leave_to_target(osc_rdma_outbox_t *outbox, const osc_rdma_apply_t *apply)
{
    osc_rdma_sealed_t *sealed = &outbox->sealed;
    osc_rdma_mailbox_buffer_t *buffer = buffer_at(sealed->buffer);
    const size_t replied = (size_t) (apply->reply - buffer->replies);
    osc_rdma_fetches_deliver(&outbox->batch.fetches, buffer->replies, replied);
    sealed->reply_bytes -= replied;
    sealed->bytes = (size_t) (apply->end - apply->next);
    memmove(buffer->records, apply->next, sealed->bytes);
    sealed->needs_target = true;
    try_posting(outbox);
}

static OSC_RDMA_OUT_OF_LINE void try_by_copy(osc_rdma_outbox_t *outbox)
{
    const osc_rdma_sealed_t *sealed = &outbox->sealed;
    osc_rdma_peer_t *peer = sealed->peer;
    osc_rdma_transport_counters_t *counters = &peer->context->counters;
    osc_rdma_mailbox_buffer_t *buffer = buffer_at(sealed->buffer);
    if (sealed->accumulates && !osc_rdma_accumulate_trylock(peer)) {
        return;
    }
    osc_rdma_apply_t apply = {.peer = peer,
                              .copier = osc_rdma_cross_copy_blocks,
                              .base = peer->control->base,
                              .next = buffer->records,
                              .end = buffer->records + sealed->bytes,
                              .reply = buffer->replies,
                              .reply_end = buffer->replies + sizeof buffer->replies,
                              .locked = sealed->accumulates};
    const osc_rdma_applied_t outcome = osc_rdma_apply(&apply);
    assert(OSC_RDMA_APPLIED == outcome || OSC_RDMA_APPLY_FAILED == outcome);
    if (sealed->accumulates) {
        osc_rdma_accumulate_unlock(peer);
    }
    if (OSC_RDMA_APPLIED == outcome) {
        OSC_RDMA_POKE(&counters->mailbox_takebacks, counters->mailbox_takebacks + 1);
        finish(outbox, buffer->replies);
    } else if (OMPI_ERR_BUFFER == apply.error && may_post(peer)) {
        leave_to_target(outbox, &apply);
    } else {
        fail(outbox, apply.error);
    }
}

static bool is_overdue(osc_rdma_outbox_t *outbox)
{
    /* A poll that yields may have taken any time. */
    if (0 != ++outbox->polls % POLLS_PER_CLOCK && !opal_progress_yield_when_idle) {
        return false;
    }
    const uint64_t now = osc_rdma_nanoseconds();
    if (0 == outbox->deadline) {
        outbox->deadline = now + outbox->timeout;
    }
    return now > outbox->deadline;
}

static void follow_up(osc_rdma_outbox_t *outbox)
{
    if (OSC_RDMA_UNPOSTED == outbox->state) {
        try_posting(outbox);
    } else if (OSC_RDMA_TAKEN_BACK != outbox->state && is_answered(outbox)) {
        take_answer(outbox);
        return;
    }
    if (OSC_RDMA_POSTED == outbox->state && is_overdue(outbox)) {
        outbox->state = osc_rdma_slot_claim(outbox->slot, outbox->sequence) ? OSC_RDMA_TAKEN_BACK
                                                                            : OSC_RDMA_CLAIMED;
    }
    if (OSC_RDMA_TAKEN_BACK == outbox->state && NULL != outbox->sealed.split_done) {
        finish(outbox, NULL);
    } else if (OSC_RDMA_TAKEN_BACK == outbox->state) {
        try_by_copy(outbox);
    }
}

int osc_rdma_outbox_advance(osc_rdma_outbox_t *outbox)
{
    const uint64_t before = outbox->finished;
    assert(osc_rdma_holds(&osc_rdma_outboxes.lock));
    if (NULL != outbox->sealed.peer) {
        follow_up(outbox);
    }
    if (NULL == outbox->sealed.peer && NULL != outbox->open_peer) {
        seal(outbox);
        try_posting(outbox);
        if (OSC_RDMA_TAKEN_BACK == outbox->state) {
            try_by_copy(outbox);
        }
    }
    return (int) (outbox->finished - before);
}

int osc_rdma_outboxes_advance(void)
{
    osc_rdma_outbox_t *outbox;
    osc_rdma_outbox_t *next;
    int finished = 0;
    OPAL_LIST_FOREACH_SAFE (outbox, next, &osc_rdma_outboxes.active, osc_rdma_outbox_t) {
        finished += osc_rdma_outbox_advance(outbox);
    }
    return finished;
}

bool osc_rdma_outbox_abandon(osc_rdma_outbox_t *outbox)
{
    if (NULL != outbox->sealed.peer) {
        if ((OSC_RDMA_POSTED == outbox->state || OSC_RDMA_CLAIMED == outbox->state)
            && !osc_rdma_slot_claim(outbox->slot, outbox->sequence) && !is_answered(outbox)) {
            return false;
        }
        finish(outbox, NULL);
    }
    if (NULL != outbox->open_peer) {
        seal(outbox);
        finish(outbox, NULL);
    }
    return true;
}
