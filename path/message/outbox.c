/* SPDX-License-Identifier: BSD-3-Clause */
/* A link's requests: the fragment in which they collect, its flow control, and their replies. */
#include "path/message/link.h"

enum {
    MOST_OPEN = 64,       /* fragments, in the process */
    MOST_UNANSWERED = 16, /* fragments, on a link */
    MOST_FETCHING = 2 << 20,
};

opal_list_t osc_rdma_open_links;

static char *spare_staging; /* each starts with a pointer to the next */

bool osc_rdma_outbox_has_credit(const osc_rdma_link_t *link)
{
    /* The target has to keep whatever rides behind a lock that it cannot grant. */
    if (NULL != link->locking.list && link->sent >= link->lock_request) {
        return false;
    }
    return link->sent - link->acknowledged < MOST_UNANSWERED;
}

static void begin_batch(osc_rdma_link_t *link, char *payload)
{
    osc_rdma_batch_t *batch = &link->batch;
    batch->next = payload;
    batch->end = payload + link->capacity;
    batch->reply_room = MOST_FETCHING - (batch->fetches.requested - batch->fetches.received);
    link->requested_before = batch->fetches.requested;
    osc_rdma_hook_join(&link->busy, &link->peer->domain->busy_links);
}

static void leave_if_quiet(osc_rdma_link_t *link)
{
    if (NULL == link->staging && link->acknowledged >= link->must_finish) {
        osc_rdma_hook_leave(&link->busy);
    }
}

bool osc_rdma_outbox_open(osc_rdma_link_t *link)
{
    if (NULL != link->staging) {
        return true;
    }
    if (opal_list_get_size(&osc_rdma_open_links) >= MOST_OPEN) {
        (void) osc_rdma_outbox_ship(
            ((osc_rdma_hook_t *) opal_list_get_first(&osc_rdma_open_links))->link, false);
    }
    if (NULL != spare_staging) {
        link->staging = spare_staging;
        memcpy(&spare_staging, link->staging, sizeof spare_staging);
    } else if (NULL == (link->staging = calloc(1, OSC_RDMA_LARGEST_FRAGMENT))) {
        return false;
    }
    begin_batch(link, link->staging + sizeof(osc_rdma_fragment_t));
    osc_rdma_hook_join(&link->open, &osc_rdma_open_links);
    return true;
}

void osc_rdma_outbox_discard(osc_rdma_link_t *link)
{
    if (NULL != link->staging) {
        memcpy(link->staging, &spare_staging, sizeof spare_staging);
        spare_staging = link->staging;
        link->staging = link->batch.next = link->batch.end = NULL;
        osc_rdma_hook_leave(&link->open);
        leave_if_quiet(link);
    }
}

static osc_rdma_fragment_t next_request(osc_rdma_link_t *link, size_t bytes, bool wants_reply)
{
    osc_rdma_fragment_t header = osc_rdma_fragment_for(link);
    header.sequence = ++link->sent;
    header.bytes = (uint32_t) bytes;
    if (wants_reply) {
        header.flags = OSC_RDMA_WANTS_REPLY;
        link->asked = link->sent;
    }
    return header;
}

/* Asks for credit before it runs out, so that a stream never stops for it. */
static osc_rdma_fragment_t end_batch(osc_rdma_link_t *link, const char *payload, bool wants_reply)
{
    link->must_finish = link->sent + 1;
    return next_request(link, (size_t) (link->batch.next - payload),
                        wants_reply || link->must_finish == link->lock_request
                            || link->must_finish - link->asked >= MOST_UNANSWERED / 2
                            || link->batch.fetches.requested != link->requested_before);
}

bool osc_rdma_outbox_ship(osc_rdma_link_t *link, bool wants_reply)
{
    osc_rdma_fragment_t *fragment = (osc_rdma_fragment_t *) link->staging;
    const bool has_records = NULL != fragment && link->batch.next != (char *) (fragment + 1);
    if (has_records) {
        *fragment = end_batch(link, (char *) (fragment + 1), wants_reply);
        osc_rdma_link_send(link, fragment);
    }
    osc_rdma_outbox_discard(link);
    return has_records;
}

/* Sends one whole fragment of a long operand without staging it, if it can. */
bool osc_rdma_outbox_stream(osc_rdma_link_t *link, osc_rdma_encoder_t *encoder)
{
    if (NULL != link->staging || encoder->remaining <= link->capacity
        || osc_rdma_record_fetches(encoder->record.kind)) {
        return false;
    }
    mca_btl_base_descriptor_t *descriptor = osc_rdma_link_borrow(link, link->capacity);
    if (NULL == descriptor) {
        return false;
    }
    char *payload = osc_rdma_borrowed_payload(descriptor);
    begin_batch(link, payload);
    (void) osc_rdma_encode(encoder, &link->batch);
    const osc_rdma_fragment_t header = end_batch(link, payload, false);
    link->batch.next = link->batch.end = NULL;
    osc_rdma_link_send_borrowed(link, descriptor, &header);
    return true;
}

/* A signal by itself needs no answer: its receiver waits for it. */
void osc_rdma_outbox_signal(osc_rdma_link_t *link, osc_rdma_record_t record)
{
    if ((size_t) (link->batch.end - link->batch.next) >= sizeof record) {
        memcpy(link->batch.next, &record, sizeof record);
        link->batch.next += sizeof record;
        (void) osc_rdma_outbox_ship(link, false);
        return;
    }
    (void) osc_rdma_outbox_ship(link, false);
    const struct {
        osc_rdma_fragment_t header;
        osc_rdma_record_t record;
    } alone = {next_request(link, sizeof record, false), record};
    osc_rdma_link_send(link, &alone.header);
}

void osc_rdma_outbox_ask(osc_rdma_link_t *link, uint64_t sequence)
{
    if (!osc_rdma_outbox_ship(link, true) && link->asked < sequence
        && link->acknowledged < sequence) {
        const osc_rdma_fragment_t header = next_request(link, 0, true);
        link->must_finish = link->sent;
        osc_rdma_hook_join(&link->busy, &link->peer->domain->busy_links);
        osc_rdma_link_send(link, &header);
    }
}

void osc_rdma_outbox_take_reply(osc_rdma_link_t *link, const osc_rdma_fragment_t *header,
                                const char *payload)
{
    osc_rdma_fetches_t *fetches = &link->batch.fetches;
    const bool refused = 0 != (header->flags & OSC_RDMA_WAS_REFUSED);
    const uint64_t bytes = refused ? header->amount : header->bytes;
    if (bytes > fetches->requested - fetches->received || header->acknowledged > link->sent) {
        osc_rdma_abort("rank %d answered what was not asked", link->peer->rank);
    }
    if (refused) {
        osc_rdma_domain_fail_late(link->peer, OMPI_ERR_RMA_RANGE);
    }
    link->blocking_word = 0 != (header->flags & OSC_RDMA_IS_BLOCKED) ? header->amount : 0;
    osc_rdma_fetches_deliver(fetches, refused ? NULL : payload, bytes);
    link->acknowledged = header->acknowledged;
    if (link->acknowledged >= link->lock_request) {
        osc_rdma_hook_leave(&link->locking);
    }
    leave_if_quiet(link);
}

void osc_rdma_outbox_finalize(void)
{
    while (NULL != spare_staging) {
        char *staging = spare_staging;
        memcpy(&spare_staging, staging, sizeof spare_staging);
        free(staging);
    }
}
