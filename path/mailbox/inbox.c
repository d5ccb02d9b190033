/* SPDX-License-Identifier: BSD-3-Clause */
/* The target's side of the mailbox. */
#include "path/arena.h"
#include "path/mailbox/mailbox.h"
#include "path/mailbox/parcel.h"
#include "path/mailbox/share.h"

static osc_rdma_guard_t guard;

static void answer(osc_rdma_slot_t *slot, uint32_t sequence)
{
    OSC_RDMA_STORE(&slot->answer.sequence, sequence);
}

static void carry_out(osc_rdma_domain_t *domain, osc_rdma_slot_t *slot,
                      const osc_rdma_slot_request_t *request)
{
    osc_rdma_apply_t apply;
    apply.peer = domain->self;
    apply.locked = request->updates;
    /* The origin is polling the answer's line: write it once, at the end. */
    osc_rdma_slot_answer_t reply = {0};
    if (OSC_RDMA_IN_SLOT == request->batch) {
        apply.next = request->records;
        apply.reply = reply.replies;
        apply.reply_end = reply.replies + sizeof reply.replies;
    } else {
        char *buffer = domain->members[request->origin].neighbour->arena->batches[request->batch];
        apply.next = buffer;
        apply.reply = buffer + OSC_RDMA_BATCH_RECORDS;
        apply.reply_end = buffer + OSC_RDMA_BATCH_BUFFER;
    }
    apply.end = apply.next + request->bytes;
    slot->answer.error = osc_rdma_parcel_apply(&apply);
    memcpy(slot->answer.replies, reply.replies, sizeof reply.replies);
    answer(slot, request->sequence);
}

static void take_share(osc_rdma_domain_t *domain, osc_rdma_slot_t *slot,
                       const osc_rdma_slot_request_t *request)
{
    slot->answer.error
        = osc_rdma_share_serve(domain->self, domain->members[request->origin].neighbour,
                               (const osc_rdma_share_t *) request->records);
    answer(slot, request->sequence);
}

static int serve(osc_rdma_slot_t *slot)
{
    const uint32_t sequence = OSC_RDMA_LOAD(&slot->request.sequence);
    if (sequence == slot->answer.sequence) {
        return 0;
    }
    if (sequence == OSC_RDMA_LOAD(&slot->claimed)) {
        answer(slot, sequence);
        return 1;
    }

    /* Claim it only when nothing can stop us: the origin cannot take back a claimed batch. */
    const osc_rdma_slot_request_t *request = &slot->request;
    osc_rdma_domain_t *domain = osc_rdma_domain_find(request->window);
    if (NULL == domain || !OSC_RDMA_LOAD(&domain->ready) || !domain->uses_mailbox
        || (request->updates
            && !osc_rdma_mutex_try(domain->self, OSC_RDMA_WORD(accumulate_lock)))) {
        return 0;
    }
    if (osc_rdma_slot_claim(slot, sequence)) {
        (request->is_share ? take_share : carry_out)(domain, slot, request);
    } else if (request->updates) {
        osc_rdma_mutex_release(domain->self, OSC_RDMA_WORD(accumulate_lock));
    }
    return 1;
}

int osc_rdma_mailbox_serve(void)
{
    osc_rdma_inbox_t *inbox = &osc_rdma_arena->inbox;
    const size_t slots = osc_rdma_min(OSC_RDMA_LOAD(&inbox->slots_taken), OSC_RDMA_SLOTS);
    int served = 0;
    for (size_t i = 0; i < slots; i++) {
        osc_rdma_slot_t *slot = &inbox->slots[i];
        if (OSC_RDMA_LOAD(&slot->request.sequence) != OSC_RDMA_LOAD(&slot->answer.sequence)
            && osc_rdma_guard_try(&guard)) {
            served += serve(slot);
            osc_rdma_guard_leave(&guard);
        }
    }
    return served;
}

void osc_rdma_mailbox_quiesce(void)
{
    osc_rdma_guard_enter(&guard);
    osc_rdma_guard_leave(&guard);
}
