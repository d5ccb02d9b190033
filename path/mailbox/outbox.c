/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/mailbox/outbox.h"

#include "path/mailbox/parcel.h"

/* We wait for a claim about as long as copying would take, which bounds the loss either way. */
enum {
    PATIENCE = 2000, /* nanoseconds */
    PATIENCE_PER_BLOCK = 100,
    BYTES_PER_NANOSECOND = 4,
    POLLS_PER_CLOCK = 16,
};

/* A batch is offered each time it has grown this much, so that the target works while we fill. */
enum { GROWTH = 4096 };

osc_rdma_outboxes_t osc_rdma_outboxes;

static bool reserve_buffer(void)
{
    osc_rdma_outboxes_t *all = &osc_rdma_outboxes;
    const unsigned buffer = (unsigned) __builtin_popcount(all->reserved_buffers);
    if (buffer >= OSC_RDMA_BATCHES || 0 != osc_rdma_arena_reserve_batch(buffer)) {
        return false;
    }
    all->reserved_buffers |= 1U << buffer;
    all->free_buffers |= 1U << buffer;
    return true;
}

osc_rdma_mailbox_t *osc_rdma_mailbox_of(osc_rdma_neighbour_t *neighbour)
{
    osc_rdma_inbox_t *inbox = &neighbour->arena->inbox;
    if (NULL != neighbour->mailbox || OSC_RDMA_LOAD(&inbox->slots_taken) >= OSC_RDMA_SLOTS
        || (0 == osc_rdma_outboxes.reserved_buffers && !reserve_buffer())) {
        return neighbour->mailbox;
    }
    osc_rdma_mailbox_t *mailbox = calloc(1, sizeof *mailbox);
    const uint32_t slot = __atomic_fetch_add(&inbox->slots_taken, 1, __ATOMIC_ACQ_REL);
    if (NULL == mailbox || slot >= OSC_RDMA_SLOTS
        || OMPI_SUCCESS != osc_rdma_fetches_init(&mailbox->batch.fetches)) {
        free(mailbox);
        return NULL;
    }
    OBJ_CONSTRUCT(&mailbox->item, opal_list_item_t);
    mailbox->slot = &inbox->slots[slot];
    mailbox->batch.largest_reply = OSC_RDMA_BATCH_REPLIES;
    mailbox->next = osc_rdma_outboxes.all;
    osc_rdma_outboxes.all = neighbour->mailbox = mailbox;
    return mailbox;
}

bool osc_rdma_mailbox_open(osc_rdma_mailbox_t *mailbox, osc_rdma_peer_t *peer)
{
    osc_rdma_outboxes_t *all = &osc_rdma_outboxes;
    if (0 == all->free_buffers && !reserve_buffer()) {
        return false;
    }
    if (osc_rdma_mailbox_is_idle(mailbox)) {
        opal_list_append(&all->active, &mailbox->item);
    }
    mailbox->opened++;
    mailbox->open.peer = peer;
    mailbox->open.is_share = false;
    mailbox->open.buffer = (unsigned) __builtin_ctz(all->free_buffers);
    all->free_buffers &= all->free_buffers - 1;

    osc_rdma_batch_t *batch = &mailbox->batch;
    batch->next = osc_rdma_arena->batches[mailbox->open.buffer];
    batch->end = batch->next + GROWTH;
    batch->reply_room = OSC_RDMA_BATCH_REPLIES;
    batch->blocks = 0;
    batch->updates = false;
    return true;
}

bool osc_rdma_mailbox_grow(osc_rdma_mailbox_t *mailbox, size_t bytes)
{
    const char *limit = osc_rdma_arena->batches[mailbox->open.buffer] + OSC_RDMA_BATCH_RECORDS;
    const size_t more = osc_rdma_min(bytes + GROWTH, (size_t) (limit - mailbox->batch.end));
    mailbox->batch.end += more;
    return 0 != more;
}

static bool fits_in_slot(const osc_rdma_parcel_t *parcel)
{
    return parcel->bytes <= OSC_RDMA_SLOT_BYTES && parcel->reply_bytes <= OSC_RDMA_SLOT_BYTES;
}

static void post(osc_rdma_mailbox_t *mailbox)
{
    osc_rdma_batch_t *batch = &mailbox->batch;
    osc_rdma_parcel_t *parcel = &mailbox->posted;
    const char *records = osc_rdma_arena->batches[mailbox->open.buffer];
    *parcel = (osc_rdma_parcel_t){.peer = mailbox->open.peer,
                                  .buffer = mailbox->open.buffer,
                                  .bytes = (size_t) (batch->next - records),
                                  .reply_bytes = OSC_RDMA_BATCH_REPLIES - batch->reply_room,
                                  .updates = batch->updates,
                                  .is_share = mailbox->open.is_share};
    mailbox->open.peer = NULL;
    batch->next = batch->end = NULL;
    if (!osc_rdma_mailbox_is_answered(mailbox)) {
        mailbox->state = OSC_RDMA_TAKEN_BACK;
        return;
    }

    osc_rdma_slot_request_t *request = &mailbox->slot->request;
    const osc_rdma_domain_t *domain = parcel->peer->domain;
    request->window = (uint32_t) parcel->peer->id;
    request->origin = (uint16_t) domain->member_index;
    request->bytes = (uint16_t) parcel->bytes;
    request->batch = fits_in_slot(parcel) ? OSC_RDMA_IN_SLOT : (uint8_t) parcel->buffer;
    request->updates = parcel->updates;
    request->is_share = parcel->is_share;
    memcpy(request->records, records, sizeof request->records);
    OSC_RDMA_STORE(&request->sequence, ++mailbox->sequence);

    mailbox->state = OSC_RDMA_POSTED;
    mailbox->polls = 0;
    mailbox->deadline = 0;
    mailbox->patience = PATIENCE + batch->blocks * PATIENCE_PER_BLOCK
                        + (parcel->bytes + parcel->reply_bytes) / BYTES_PER_NANOSECOND;
}

bool osc_rdma_mailbox_offer(osc_rdma_mailbox_t *mailbox, osc_rdma_peer_t *peer,
                            const osc_rdma_share_t *share)
{
    if (!osc_rdma_mailbox_open(mailbox, peer)) {
        return false;
    }
    mailbox->open.is_share = true;
    memcpy(mailbox->batch.next, share, sizeof *share);
    mailbox->batch.next += sizeof *share;
    post(mailbox);
    return true;
}

static void finish(osc_rdma_mailbox_t *mailbox, const char *replies, int error)
{
    const osc_rdma_parcel_t finished = mailbox->posted;
    const osc_rdma_parcel_t *parcel = &finished;
    mailbox->posted.peer = NULL;
    /* The target can fill the next batch's replies while we copy these. */
    if (NULL != mailbox->open.peer && !fits_in_slot(parcel)) {
        post(mailbox);
    }
    if (OPAL_UNLIKELY(OMPI_SUCCESS != error)) {
        osc_rdma_domain_fail_late(parcel->peer, error);
        replies = NULL;
    }
    if (0 != parcel->reply_bytes) {
        osc_rdma_fetches_deliver(&mailbox->batch.fetches, replies, parcel->reply_bytes);
    }
    osc_rdma_outboxes.free_buffers |= 1U << parcel->buffer;
    if (++mailbox->finished == mailbox->opened) {
        opal_list_remove_item(&osc_rdma_outboxes.active, &mailbox->item);
    }
}

static OSC_RDMA_OUT_OF_LINE void try_by_copy(osc_rdma_mailbox_t *mailbox)
{
    const osc_rdma_parcel_t *parcel = &mailbox->posted;
    char *buffer = osc_rdma_arena->batches[parcel->buffer];
    if (parcel->is_share) {
        finish(mailbox, NULL, osc_rdma_share_copy(parcel->peer, (const osc_rdma_share_t *) buffer));
        return;
    }
    if (parcel->updates && !osc_rdma_mutex_try(parcel->peer, OSC_RDMA_WORD(accumulate_lock))) {
        return;
    }
    osc_rdma_apply_t apply = {.peer = parcel->peer,
                              .next = buffer,
                              .end = buffer + parcel->bytes,
                              .reply = buffer + OSC_RDMA_BATCH_RECORDS,
                              .reply_end = buffer + OSC_RDMA_BATCH_BUFFER,
                              .locked = parcel->updates};
    finish(mailbox, buffer + OSC_RDMA_BATCH_RECORDS, osc_rdma_parcel_apply(&apply));
}

static bool is_overdue(osc_rdma_mailbox_t *mailbox)
{
    /* A poll that yields may have taken any time. */
    if (0 != ++mailbox->polls % POLLS_PER_CLOCK && !opal_progress_yield_when_idle) {
        return false;
    }
    const uint64_t now = osc_rdma_nanoseconds();
    if (0 == mailbox->deadline) {
        mailbox->deadline = now + mailbox->patience;
    }
    return now > mailbox->deadline;
}

static void follow_up(osc_rdma_mailbox_t *mailbox)
{
    const osc_rdma_parcel_t *parcel = &mailbox->posted;
    osc_rdma_slot_t *slot = mailbox->slot;
    if (OSC_RDMA_TAKEN_BACK != mailbox->state && osc_rdma_mailbox_is_answered(mailbox)) {
        /* The kernel lets no other process at some kinds of memory, such as a device's. */
        if (parcel->is_share && OMPI_SUCCESS != slot->answer.error) {
            try_by_copy(mailbox);
            return;
        }
        finish(mailbox,
               fits_in_slot(parcel)
                   ? slot->answer.replies
                   : osc_rdma_arena->batches[parcel->buffer] + OSC_RDMA_BATCH_RECORDS,
               slot->answer.error);
        return;
    }
    if (OSC_RDMA_POSTED == mailbox->state && is_overdue(mailbox)) {
        mailbox->state
            = osc_rdma_slot_claim(slot, mailbox->sequence) ? OSC_RDMA_TAKEN_BACK : OSC_RDMA_CLAIMED;
    }
    if (OSC_RDMA_TAKEN_BACK == mailbox->state) {
        try_by_copy(mailbox);
    }
}

int osc_rdma_mailbox_advance(osc_rdma_mailbox_t *mailbox)
{
    const uint64_t before = mailbox->finished;
    if (NULL != mailbox->posted.peer) {
        follow_up(mailbox);
    }
    if (NULL == mailbox->posted.peer && NULL != mailbox->open.peer) {
        post(mailbox);
    }
    return (int) (mailbox->finished - before);
}

int osc_rdma_mailbox_advance_all(void)
{
    osc_rdma_mailbox_t *mailbox;
    osc_rdma_mailbox_t *next;
    int finished = 0;
    OPAL_LIST_FOREACH_SAFE (mailbox, next, &osc_rdma_outboxes.active, osc_rdma_mailbox_t) {
        finished += osc_rdma_mailbox_advance(mailbox);
    }
    return finished;
}
