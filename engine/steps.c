/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps of a batch: take what it needs, do its work, and let go. */
#include "engine/batch.h"

static osc_rdma_context_t *context_of(const osc_rdma_nic_batch_t *batch)
{
    return batch->endpoint->super.peer->context;
}

static bool go_to(osc_rdma_nic_batch_t *batch, osc_rdma_step_t step)
{
    batch->step = step;
    return true;
}

/* Invariant 2: a NIC may reorder anything, so accumulates on the same bytes go one after another.
 */
static bool follows_another(const osc_rdma_nic_batch_t *batch)
{
    const osc_rdma_nic_batch_t *earlier;
    OPAL_LIST_FOREACH (earlier, &batch->endpoint->iface->nic->running_batches,
                       osc_rdma_nic_batch_t) {
        if (earlier == batch) {
            break;
        }
        if (earlier->endpoint == batch->endpoint && OSC_RDMA_GETS != earlier->class.kind
            && earlier->low < batch->high && batch->low < earlier->high) {
            return true;
        }
    }
    return false;
}

/* Pieces that overlap in a chain may need a longer span than a stage holds; then fewer go at once.
 */
static void plan_next_pieces(osc_rdma_nic_batch_t *batch)
{
    /* Between the regions of a dynamic window nothing is registered. */
    const osc_rdma_span_limits_t limits = {context_of(batch)->dynamic ? 0 : OSC_RDMA_CHEAP_GAP,
                                           SIZE_MAX, batch->endpoint->iface->nic->large_stage};
    size_t count = batch->pieces.count - batch->planned;
    while (!osc_rdma_pieces_plan(&batch->pieces, batch->planned, batch->planned + count, limits)) {
        assert(count > 1);
        count /= 2;
    }
    batch->planned += count;
    batch->next_span = 0;
}

/* Invariant 1. An atomic under the lock is right in either mode. */
static bool admit(osc_rdma_nic_batch_t *batch)
{
    osc_rdma_nic_iface_t *iface = batch->endpoint->iface;
    const osc_rdma_batch_class_t class = batch->class;
    if (OSC_RDMA_GETS != class.kind && follows_another(batch)) {
        return false;
    }
    if (!class.unopposed && OSC_RDMA_WORDS == class.kind) {
        batch->leased = osc_rdma_lease_enter(&iface->lease, OSC_RDMA_WORD_MODE);
    } else if (!class.unopposed && batch->meets_atomics
               && !(batch->leased = osc_rdma_lease_enter(&iface->lease, OSC_RDMA_BULK_MODE))) {
        iface->wants_bulk_mode = true;
        return false;
    }
    plan_next_pieces(batch);
    batch->locked = !class.unopposed && !(OSC_RDMA_WORDS == class.kind && batch->leased);
    if (batch->locked) {
        osc_rdma_count(context_of(batch), &context_of(batch)->counters.locked_accumulates,
                       batch->calls);
    } else if (OSC_RDMA_WORDS == class.kind) {
        osc_rdma_words_begin(batch);
    }
    return go_to(batch, batch->locked ? OSC_RDMA_STEP_DRAW : OSC_RDMA_STEP_TRANSFER);
}

static void on_lock_word(osc_rdma_transfer_t *transfer)
{
    memcpy(&transfer->batch->lock_word, transfer->work.local, sizeof(uint64_t));
    transfer->batch->lock_pending = false;
}

static bool try_add_to_lock(osc_rdma_nic_batch_t *batch, uint64_t value)
{
    osc_rdma_transfer_t *transfer
        = osc_rdma_transfer_try_staged(batch->endpoint, OSC_RDMA_WORK_ATOMIC, sizeof value);
    if (NULL == transfer) {
        return false;
    }
    osc_rdma_transfer_aim_at_control(transfer, OSC_RDMA_WORD(accumulate_lock));
    transfer->work.op = OSC_RDMA_OP_SUM;
    memcpy(transfer->work.operands, &value, sizeof value);
    transfer->then = on_lock_word;
    transfer->batch = batch;
    batch->lock_pending = OMPI_SUCCESS == osc_rdma_transfer_try_post(transfer);
    if (!batch->lock_pending) {
        osc_rdma_transfer_cancel(transfer);
    }
    return batch->lock_pending;
}

/* If we draw the very next ticket, nobody has held the lock since we released it. So a read that
 * leaves together with the draw is as good as one that follows it, and saves a round trip. */
static bool draw(osc_rdma_nic_batch_t *batch)
{
    osc_rdma_nic_endpoint_t *endpoint = batch->endpoint;
    if (!try_add_to_lock(batch, OSC_RDMA_TICKET)) {
        return false;
    }
    batch->ticket = endpoint->next_ticket;
    if (OSC_RDMA_BULK == batch->class.kind && endpoint->had_it_alone) {
        osc_rdma_spans_read(batch);
    }
    return go_to(batch, OSC_RDMA_STEP_AWAIT_TICKET);
}

static bool await_ticket(osc_rdma_nic_batch_t *batch)
{
    if (batch->lock_pending) {
        return false;
    }
    const uint32_t ticket = osc_rdma_ticket_drawn(batch->lock_word);
    const bool alone
        = ticket == batch->ticket && osc_rdma_ticket_is_served(ticket, batch->lock_word);
    if (!alone && !osc_rdma_spans_discard(batch)) {
        return false;
    }
    batch->endpoint->had_it_alone = alone;
    batch->ticket = ticket;
    return go_to(batch, OSC_RDMA_STEP_AWAIT_TURN);
}

static bool await_turn(osc_rdma_nic_batch_t *batch)
{
    if (batch->lock_pending) {
        return false;
    }
    if (!osc_rdma_ticket_is_served(batch->ticket, batch->lock_word)) {
        batch->endpoint->iface->nic->found_lock_held = true;
        (void) try_add_to_lock(batch, 0);
        return false;
    }
    if (OSC_RDMA_WORDS == batch->class.kind) {
        osc_rdma_words_begin(batch);
    }
    return go_to(batch, OSC_RDMA_STEP_TRANSFER);
}

/* Invariant 3. */
static bool arrive(osc_rdma_nic_batch_t *batch)
{
    osc_rdma_nic_t *nic = batch->endpoint->iface->nic;
    if (!osc_rdma_put_has_arrived(nic, batch->last_put)) {
        return false;
    }
    if (batch->planned != batch->pieces.count) {
        plan_next_pieces(batch);
        return go_to(batch, OSC_RDMA_STEP_TRANSFER);
    }
    if (batch->leased) {
        osc_rdma_lease_leave(&batch->endpoint->iface->lease);
    }
    return go_to(batch, batch->locked ? OSC_RDMA_STEP_RELEASE : OSC_RDMA_STEP_FINISH);
}

/* A driver may hold the release back until we poll it, and only its end says that it has not. */
static bool finish(osc_rdma_nic_batch_t *batch)
{
    if (batch->lock_pending) {
        return false;
    }
    if (batch->locked) {
        batch->endpoint->next_ticket = batch->ticket + 1;
    }
    assert(0 == batch->pending && opal_list_is_empty(&batch->arrived));
    batch->endpoint = NULL;
    return true;
}

bool osc_rdma_batch_step(osc_rdma_nic_batch_t *batch)
{
    switch (batch->step) {
    case OSC_RDMA_STEP_ADMIT:
        return admit(batch);
    case OSC_RDMA_STEP_DRAW:
        return draw(batch);
    case OSC_RDMA_STEP_AWAIT_TICKET:
        return await_ticket(batch);
    case OSC_RDMA_STEP_AWAIT_TURN:
        return await_turn(batch);
    case OSC_RDMA_STEP_TRANSFER:
        return osc_rdma_spans_transfer(batch)
               && go_to(batch, OSC_RDMA_WORDS == batch->class.kind ? OSC_RDMA_STEP_ATOMICS
                                                                   : OSC_RDMA_STEP_ARRIVE);
    case OSC_RDMA_STEP_ATOMICS:
        return osc_rdma_words_update(batch) && go_to(batch, OSC_RDMA_STEP_ARRIVE);
    case OSC_RDMA_STEP_ARRIVE:
        return arrive(batch);
    case OSC_RDMA_STEP_RELEASE:
        return try_add_to_lock(batch, osc_rdma_ticket_release(batch->ticket))
               && go_to(batch, OSC_RDMA_STEP_FINISH);
    default:
        return finish(batch);
    }
}
