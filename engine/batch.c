/* SPDX-License-Identifier: BSD-3-Clause */
/* Fills batches, starts them, and waits for them. */
#include "engine/batch.h"

#include "compat/runtime.h"

enum { MOST_BATCHES = 32 }; /* of a window, open and running */

static osc_rdma_nic_batch_t **place_of(osc_rdma_nic_endpoint_t *endpoint, unsigned kind)
{
    return OSC_RDMA_GETS == kind ? &endpoint->gets : &endpoint->accumulates;
}

static void start(osc_rdma_nic_batch_t *batch)
{
    osc_rdma_nic_t *nic = batch->endpoint->iface->nic;
    assert(osc_rdma_holds(&nic->lock) && 0 != batch->pieces.count);
    *place_of(batch->endpoint, batch->class.kind) = NULL;
    batch->serial = ++nic->batches_started;
    opal_list_remove_item(&nic->open_batches, &batch->item.super);
    opal_list_append(&nic->running_batches, &batch->item.super);
}

static bool is_of(const osc_rdma_nic_batch_t *batch, const osc_rdma_nic_iface_t *iface,
                  const osc_rdma_nic_endpoint_t *endpoint)
{
    return NULL != endpoint ? endpoint == batch->endpoint : iface == batch->endpoint->iface;
}

/* The oldest such that has a serial up to `last`, or NULL. */
static const osc_rdma_nic_batch_t *
first_running(osc_rdma_nic_iface_t *iface, const osc_rdma_nic_endpoint_t *endpoint, uint64_t last)
{
    const osc_rdma_nic_batch_t *batch;
    OPAL_LIST_FOREACH (batch, &iface->nic->running_batches, osc_rdma_nic_batch_t) {
        if (batch->serial <= last && is_of(batch, iface, endpoint)) {
            return batch;
        }
    }
    return NULL;
}

static void await_running(osc_rdma_nic_iface_t *iface, const osc_rdma_nic_endpoint_t *endpoint)
{
    const uint64_t last = iface->nic->batches_started;
    osc_rdma_wait_t wait = osc_rdma_wait(iface->super.context, NULL, -1);
    for (const osc_rdma_nic_batch_t *batch;
         NULL != (batch = first_running(iface, endpoint, last));) {
        wait.what = OSC_RDMA_STEP_AWAIT_TURN == batch->step ? "the accumulate lock of"
                                                            : "network operations on";
        wait.rank = batch->endpoint->super.peer->rank;
        wait.outstanding = batch->pieces.count;
        if (iface->wants_bulk_mode) {
            osc_rdma_nic_await_bulk_mode(iface);
        }
        osc_rdma_nic_wait(iface->nic, &wait);
    }
}

void osc_rdma_batch_start_gets(osc_rdma_nic_endpoint_t *endpoint)
{
    if (NULL != endpoint->gets) {
        start(endpoint->gets);
        (void) osc_rdma_batches_step(endpoint->iface->nic);
    }
}

void osc_rdma_batch_run_accumulates(osc_rdma_nic_endpoint_t *endpoint)
{
    if (NULL != endpoint->accumulates) {
        start(endpoint->accumulates);
    }
    await_running(endpoint->iface, endpoint);
}

void osc_rdma_batches_flush(osc_rdma_nic_iface_t *iface, const osc_rdma_nic_endpoint_t *endpoint,
                            osc_rdma_scope_t scope)
{
    osc_rdma_nic_batch_t *batch;
    osc_rdma_nic_batch_t *next;
    if (0 == iface->batches) {
        return;
    }
    OPAL_LIST_FOREACH_SAFE (batch, next, &iface->nic->open_batches, osc_rdma_nic_batch_t) {
        if (is_of(batch, iface, endpoint) && (OSC_RDMA_LOCAL != scope || batch->fetches)) {
            start(batch);
        }
    }
    await_running(iface, endpoint);
}

static bool overlaps(const osc_rdma_nic_batch_t *batch, osc_rdma_extent_t bytes)
{
    return NULL != batch
           && osc_rdma_extents_overlap(bytes,
                                       (osc_rdma_extent_t){batch->low, batch->high - batch->low});
}

/* Gets need only have been posted. */
static bool holds_back(const osc_rdma_nic_endpoint_t *endpoint, osc_rdma_extent_t bytes, bool gets,
                       bool accumulates)
{
    const osc_rdma_nic_batch_t *batch;
    OPAL_LIST_FOREACH (batch, &endpoint->iface->nic->running_batches, osc_rdma_nic_batch_t) {
        const bool has_posted = OSC_RDMA_STEP_ADMIT != batch->step && NULL == batch->reading
                                && batch->next_span == batch->pieces.span_count
                                && batch->planned == batch->pieces.count;
        if (endpoint == batch->endpoint && overlaps(batch, bytes)
            && (OSC_RDMA_GETS == batch->class.kind ? gets && !has_posted : accumulates)) {
            return true;
        }
    }
    return false;
}

void osc_rdma_batches_make_way(osc_rdma_nic_endpoint_t *endpoint, osc_rdma_extent_t bytes,
                               bool gets, bool accumulates)
{
    if (gets && overlaps(endpoint->gets, bytes)) {
        osc_rdma_batch_start_gets(endpoint);
    }
    if (accumulates && overlaps(endpoint->accumulates, bytes)) {
        start(endpoint->accumulates);
    }
    if (holds_back(endpoint, bytes, gets, accumulates)) {
        await_running(endpoint->iface, endpoint);
    }
}

static osc_rdma_nic_batch_t *new_batch(osc_rdma_nic_endpoint_t *endpoint,
                                       osc_rdma_batch_class_t class)
{
    osc_rdma_nic_t *nic = endpoint->iface->nic;
    osc_rdma_nic_batch_t *batch = osc_rdma_essential(opal_free_list_get_st(&nic->batches));
    memset(&batch->endpoint, 0,
           offsetof(osc_rdma_nic_batch_t, store) - offsetof(osc_rdma_nic_batch_t, endpoint));
    OBJ_CONSTRUCT(&batch->arrived, opal_list_t);
    batch->endpoint = endpoint;
    batch->class = class;
    batch->low = UINT64_MAX;
    batch->store.next = batch->operands;
    batch->store.end = batch->operands + sizeof batch->operands;
    osc_rdma_pieces_clear(&batch->pieces);
    endpoint->iface->batches++;
    opal_list_append(&nic->open_batches, &batch->item.super);
    OSC_RDMA_POKE(&nic->has_work, true);
    return batch;
}

static void send_off(osc_rdma_nic_endpoint_t *endpoint, unsigned kind)
{
    (OSC_RDMA_GETS == kind ? osc_rdma_batch_start_gets : osc_rdma_batch_run_accumulates)(endpoint);
}

static osc_rdma_nic_batch_t *open_batch(osc_rdma_nic_endpoint_t *endpoint,
                                        osc_rdma_batch_class_t class)
{
    osc_rdma_nic_batch_t **place = place_of(endpoint, class.kind);
    while (NULL == *place || 0 != memcmp(&class, &(*place)->class, sizeof class)) {
        if (NULL != *place) {
            send_off(endpoint, class.kind);
        } else if (endpoint->iface->batches >= MOST_BATCHES) {
            osc_rdma_batches_flush(endpoint->iface, NULL, OSC_RDMA_REMOTE);
        } else {
            *place = new_batch(endpoint, class);
        }
    }
    return *place;
}

static void note_added(osc_rdma_nic_batch_t *batch, size_t first, const osc_rdma_access_t *access)
{
    const osc_rdma_element_t *element = access->reduction.element;
    for (size_t i = first; i < batch->pieces.count; i++) {
        const osc_rdma_piece_t *piece = &batch->pieces.all[i];
        batch->low = osc_rdma_min(batch->low, piece->address);
        batch->high = osc_rdma_max(batch->high, piece->address + piece->bytes
                                                    + osc_rdma_elements[piece->element].gap);
    }
    batch->fetches |= access->fetches;
    batch->calls++;
    batch->meets_atomics |= NULL != element && !batch->endpoint->super.peer->context->lock_free
                            && (4 == element->size || 8 == element->size);
    if (OSC_RDMA_GETS == batch->class.kind && NULL != access->completion) {
        assert(NULL == batch->completion);
        osc_rdma_completion_hold(batch->completion = access->completion);
    }
}

void osc_rdma_batch_add(osc_rdma_nic_endpoint_t *endpoint, osc_rdma_batch_class_t class,
                        osc_rdma_walk_t *walk, const osc_rdma_access_t *access, bool copies)
{
    osc_rdma_nic_t *nic = endpoint->iface->nic;
    const osc_rdma_reduction_t reduction
        = OSC_RDMA_GETS == class.kind ? osc_rdma_as_reduction(true) : access->reduction;
    nic->idle_turns = 0;
    for (;;) {
        osc_rdma_nic_batch_t *batch = open_batch(endpoint, class);
        const size_t first = batch->pieces.count;
        batch->store.takes_all = copies;
        osc_rdma_pieces_add(&batch->pieces, walk, reduction, access->fetches,
                            OSC_RDMA_WORDS == class.kind ? class.word_size : nic->large_stage,
                            &batch->store);
        note_added(batch, first, access);
        if (0 == walk->remaining) {
            return;
        }
        send_off(endpoint, class.kind);
    }
}

uint64_t osc_rdma_batches_start_idle(osc_rdma_nic_t *nic)
{
    osc_rdma_nic_batch_t *batch;
    osc_rdma_nic_batch_t *next;
    OPAL_LIST_FOREACH_SAFE (batch, next, &nic->open_batches, osc_rdma_nic_batch_t) {
        if (OSC_RDMA_BULK != batch->class.kind) {
            start(batch);
        }
    }
    return nic->batches_started;
}

bool osc_rdma_batches_are_running(osc_rdma_nic_t *nic, uint64_t last)
{
    const osc_rdma_nic_batch_t *batch;
    OPAL_LIST_FOREACH (batch, &nic->running_batches, osc_rdma_nic_batch_t) {
        if (batch->serial <= last && OSC_RDMA_GETS != batch->class.kind) {
            return true;
        }
    }
    return false;
}

int osc_rdma_batches_step(osc_rdma_nic_t *nic)
{
    int steps = 0;
    osc_rdma_nic_batch_t *batch;
    osc_rdma_nic_batch_t *next;
    assert(osc_rdma_holds(&nic->lock));
    OPAL_LIST_FOREACH_SAFE (batch, next, &nic->running_batches, osc_rdma_nic_batch_t) {
        osc_rdma_nic_iface_t *iface = batch->endpoint->iface;
        while (NULL != batch->endpoint && osc_rdma_batch_step(batch)) {
            steps++;
        }
        if (NULL == batch->endpoint) {
            osc_rdma_completion_t *completion = batch->completion;
            iface->batches--;
            opal_list_remove_item(&nic->running_batches, &batch->item.super);
            opal_free_list_return_st(&nic->batches, &batch->item);
            osc_rdma_completion_release(completion);
        }
    }
    return steps;
}
