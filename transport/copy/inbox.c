/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/copy/inbox.h"

#include "common/thread_lock.h"
#include "protocol/apply.h"
#include "protocol/control.h"
#include "protocol/regions.h"
#include "transport/copy/copy.h"
#include "transport/copy/cross.h"

/* A doorbell costs a request one more cache miss, so we go on polling a slot for this long. */
enum { POLLS_PER_SWEEP = 4096 };

static osc_rdma_thread_lock_t lock;

/* Read without the lock, as a hint. */
static struct {
    uint16_t slots[OSC_RDMA_SLOTS];
    unsigned count, polls;
    uint32_t swept_at[OSC_RDMA_SLOTS]; /* each slot's sequence, by its number */
} polled;

static osc_rdma_copy_iface_t *iface_of(const osc_rdma_context_t *context)
{
    if (NULL == context || !OSC_RDMA_LOAD(&context->ready)) {
        return NULL;
    }
    osc_rdma_iface_t *const *iface = context->ifaces;
    while (NULL != *iface && &osc_rdma_copy_transport != (*iface)->transport) {
        iface++;
    }
    return (osc_rdma_copy_iface_t *) *iface;
}

static int take_split_copy(const osc_rdma_context_t *context, osc_rdma_neighbour_t *origin,
                           const osc_rdma_split_copy_t *split)
{
    const osc_rdma_run_t run = {.address = split->offset, .length = split->bytes, .count = 1};
    if (context->dynamic ? !osc_rdma_regions_cover(context->self->regions, &run)
                         : !osc_rdma_extent_holds((osc_rdma_extent_t){0, context->bytes},
                                                  split->offset, split->bytes)) {
        return OMPI_ERR_RMA_RANGE;
    }
    return osc_rdma_cross_copy(origin, split->fetches, (uintptr_t) context->base + split->offset,
                               (osc_rdma_extent_t){split->buffer, split->bytes});
}

/* Returns the last error. The replies are of no use after one. */
static int take_records(const osc_rdma_context_t *context, const osc_rdma_neighbour_t *origin,
                        const osc_rdma_slot_request_t *request, char replies[OSC_RDMA_SLOT_BYTES])
{
    osc_rdma_apply_t apply;
    osc_rdma_apply_on_self(&apply, context);
    apply.locked = request->accumulates;
    if (OSC_RDMA_RECORDS_IN_SLOT == request->buffer) {
        apply.next = request->records;
        apply.reply = replies;
        apply.reply_end = replies + OSC_RDMA_SLOT_BYTES;
    } else {
        osc_rdma_mailbox_buffer_t *buffer = &origin->mailbox->buffers[request->buffer];
        apply.next = buffer->records;
        apply.reply = buffer->replies;
        apply.reply_end = buffer->replies + sizeof buffer->replies;
    }
    apply.end = apply.next + request->bytes;

    int error = OMPI_SUCCESS;
    osc_rdma_applied_t outcome;
    while (OSC_RDMA_APPLY_REFUSED == (outcome = osc_rdma_apply(&apply))) {
        error = OMPI_ERR_RMA_RANGE;
    }
    return OSC_RDMA_APPLIED == outcome ? error : OMPI_ERROR;
}

static int serve(osc_rdma_slot_t *slot)
{
    const osc_rdma_slot_request_t *request = &slot->request;
    const uint32_t sequence = OSC_RDMA_LOAD(&request->sequence);
    if (sequence == slot->answer.sequence) {
        return 0;
    }
    osc_rdma_prefetch_for_write(&slot->answer); /* it travels while we work */
    if (sequence == OSC_RDMA_LOAD(&slot->claimed)) {
        OSC_RDMA_STORE(&slot->answer.sequence, sequence);
        return 1;
    }

    /* Claim it only when nothing can stop us: the origin cannot take back a claimed batch. */
    const osc_rdma_context_t *context = osc_rdma_context_at(request->window);
    const osc_rdma_copy_iface_t *iface = iface_of(context);
    const bool accumulates = request->accumulates;
    if (NULL == iface || (accumulates && !osc_rdma_accumulate_trylock(context->self))) {
        return 0;
    }
    /* The origin is polling the answer's line: write it once, at the end. */
    char replies[OSC_RDMA_SLOT_BYTES] = {0};
    int error = OMPI_SUCCESS;
    if (osc_rdma_slot_claim(slot, sequence)) {
        osc_rdma_neighbour_t *origin = iface->neighbours[request->origin];
        error = OSC_RDMA_SPLIT_COPY_IN_SLOT == request->buffer
                    ? take_split_copy(context, origin, &request->split)
                    : take_records(context, origin, request, replies);
    }
    if (accumulates) {
        osc_rdma_accumulate_unlock(context->self);
    }
    slot->answer.error = error;
    memcpy(slot->answer.replies, replies, sizeof replies);
    OSC_RDMA_STORE(&slot->answer.sequence, sequence);
    return 1;
}

static void answer_doorbells(osc_rdma_mailbox_t *mailbox)
{
    for (uint64_t words = __atomic_exchange_n(&mailbox->rung, 0, __ATOMIC_ACQUIRE); 0 != words;
         words &= words - 1) {
        const int word = __builtin_ctzll(words);
        for (uint64_t bits = __atomic_exchange_n(&mailbox->doorbells[word], 0, __ATOMIC_ACQUIRE);
             0 != bits; bits &= bits - 1) {
            const int number = 64 * word + __builtin_ctzll(bits);
            if (!mailbox->slots[number].answer.listening) {
                OSC_RDMA_POKE(&mailbox->slots[number].answer.listening, true);
                OSC_RDMA_POKE(&polled.slots[polled.count], (uint16_t) number);
                OSC_RDMA_POKE(&polled.count, polled.count + 1);
            }
        }
    }
}

/* An origin that posts just now will see that we have stopped listening, and ring. */
static void drop_quiet_slots(osc_rdma_mailbox_t *mailbox)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < polled.count; i++) {
        const uint16_t number = polled.slots[i];
        osc_rdma_slot_t *slot = &mailbox->slots[number];
        if (OSC_RDMA_LOAD(&slot->request.sequence) == polled.swept_at[number]) {
            OSC_RDMA_POKE(&slot->answer.listening, false);
        } else {
            OSC_RDMA_POKE(&polled.slots[kept++], number);
        }
        polled.swept_at[number] = slot->answer.sequence;
    }
    OSC_RDMA_POKE(&polled.count, kept);
    OSC_RDMA_POKE(&polled.polls, 0);
}

static bool has_work(const osc_rdma_mailbox_t *mailbox)
{
    const unsigned count = OSC_RDMA_PEEK(&polled.count);
    for (unsigned i = 0; i < count; i++) {
        const osc_rdma_slot_t *slot = &mailbox->slots[OSC_RDMA_PEEK(&polled.slots[i])];
        if (OSC_RDMA_PEEK(&slot->request.sequence) != OSC_RDMA_PEEK(&slot->answer.sequence)) {
            return true;
        }
    }
    if (0 != count) {
        OSC_RDMA_POKE(&polled.polls, OSC_RDMA_PEEK(&polled.polls) + 1);
    }
    return 0 != OSC_RDMA_PEEK(&mailbox->rung) || OSC_RDMA_PEEK(&polled.polls) >= POLLS_PER_SWEEP;
}

int osc_rdma_inbox_serve(void)
{
    osc_rdma_mailbox_t *mailbox = osc_rdma_own_mailbox;
    int served = 0;
    if (!has_work(mailbox) || !osc_rdma_thread_trylock(&lock)) {
        return 0;
    }
    if (0 != OSC_RDMA_PEEK(&mailbox->rung)) {
        answer_doorbells(mailbox);
    }
    for (unsigned i = 0; i < polled.count; i++) {
        served += serve(&mailbox->slots[polled.slots[i]]);
    }
    if (OSC_RDMA_PEEK(&polled.polls) >= POLLS_PER_SWEEP) {
        drop_quiet_slots(mailbox);
    }
    osc_rdma_thread_unlock(&lock);
    return served;
}

void osc_rdma_inbox_quiesce(void)
{
    osc_rdma_thread_lock(&lock);
    osc_rdma_thread_unlock(&lock);
}

void osc_rdma_inbox_finalize(void)
{
    memset(&polled, 0, sizeof polled);
}
