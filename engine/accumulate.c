/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses how an accumulate goes, and which mode its window should be in.
 *
 * A window starts in the word mode, where an atomic is one network operation. Its first
 * get-modify-put on elements that atomics could also reach takes it to the bulk mode, where both
 * hold the target's accumulate lock. A long run of words takes it back. */
#include "common/settings.h"
#include "engine/batch.h"

enum {
    /* A switch costs some five round trips, and two operations for each rank. */
    FEWEST_WORDS_TO_SWITCH = 32,
    MOST_DOUBLINGS = 12,
    LARGEST_QUEUED = 4096, /* bytes of a call */
};

static osc_rdma_mode_t renew(osc_rdma_nic_iface_t *iface)
{
    osc_rdma_thread_unlock(&iface->nic->lock);
    const osc_rdma_mode_t mode = osc_rdma_lease_renew(&iface->lease);
    osc_rdma_thread_lock(&iface->nic->lock);
    return mode;
}

static void switch_to(osc_rdma_nic_iface_t *iface, osc_rdma_mode_t mode)
{
    osc_rdma_thread_unlock(&iface->nic->lock);
    osc_rdma_lease_switch(&iface->lease, mode);
    (void) osc_rdma_lease_renew(&iface->lease);
    osc_rdma_thread_lock(&iface->nic->lock);
}

void osc_rdma_nic_await_bulk_mode(osc_rdma_nic_iface_t *iface)
{
    iface->wants_bulk_mode = false;
    if (OSC_RDMA_BULK_MODE != renew(iface)) {
        switch_to(iface, OSC_RDMA_BULK_MODE);
    }
}

static osc_rdma_mode_t current_mode(osc_rdma_nic_iface_t *iface)
{
    const osc_rdma_mode_t mode = osc_rdma_lease_mode(&iface->lease);
    return OSC_RDMA_NO_MODE != mode ? mode : renew(iface);
}

/* A switch of ours that was undone before it had paid makes us wait twice as long for the next. */
static void count_word(osc_rdma_nic_iface_t *iface)
{
    const osc_rdma_mode_t mode = osc_rdma_lease_mode(&iface->lease);
    const uint64_t fewest = FEWEST_WORDS_TO_SWITCH + (uint64_t) iface->super.context->size;
    /* Rank 0 may be slow to answer, and meanwhile a word can go under the lock. */
    if (OSC_RDMA_NO_MODE == mode) {
        osc_rdma_thread_unlock(&iface->nic->lock);
        osc_rdma_lease_ask(&iface->lease);
        osc_rdma_thread_lock(&iface->nic->lock);
        return;
    }
    iface->words_in_a_row++;
    if (OSC_RDMA_WORD_MODE == mode && iface->words_in_a_row >= fewest) {
        iface->failed_switches = 0;
    }
    if (mode != iface->last_mode) {
        iface->last_mode = mode;
        iface->words_in_a_row = 0;
    }
    if (OSC_RDMA_BULK_MODE == mode && iface->words_in_a_row >= fewest << iface->failed_switches) {
        iface->words_in_a_row = 0;
        iface->failed_switches += iface->failed_switches < MOST_DOUBLINGS;
        switch_to(iface, OSC_RDMA_WORD_MODE);
    }
}

/* Whether atomics can serve an element. The op and the count have no say in this, so all who touch
 * an element agree on it. */
static bool is_word(const osc_rdma_nic_t *nic, const osc_rdma_element_t *element, uint64_t address)
{
    return (8 == element->size || (4 == element->size && nic->device->has_32_bit_atomics))
           && 0 == (address & (element->size - 1U));
}

/* Under accumulate_ops=same_op a read meets only reads, and a compare-and-swap only its like. */
static bool is_unopposed(const osc_rdma_peer_t *peer, osc_rdma_op_t op, bool by_words)
{
    return OSC_RDMA_PEEK(&peer->epoch.alone) || (by_words && peer->context->lock_free)
           || (0 != (peer->context->hints & OSC_RDMA_SAME_OP)
               && (OSC_RDMA_OP_NO_OP == op || (by_words && OSC_RDMA_OP_COMPARE_SWAP == op)));
}

/* A few atomics take one round trip, where get and put take two, and need no change of mode. */
static bool prefers_words(osc_rdma_nic_endpoint_t *endpoint, const osc_rdma_access_t *access,
                          const osc_rdma_walk_t *walk)
{
    osc_rdma_nic_iface_t *iface = endpoint->iface;
    const osc_rdma_reduction_t reduction = access->reduction;
    /* A compare-and-swap never joins a bulk batch: under same_op, others' take no lock. */
    const osc_rdma_nic_batch_t *open
        = OSC_RDMA_OP_COMPARE_SWAP != reduction.op ? endpoint->accumulates : NULL;
    if (walk->target.left < access->bytes
        || !is_word(iface->nic, reduction.element, walk->target.address)
        || (NULL != open && OSC_RDMA_BULK == open->class.kind && open->meets_atomics)) {
        return false;
    }
    if (access->bytes == reduction.element->size) {
        return true;
    }
    const bool one_transfer = OSC_RDMA_OP_NO_OP == reduction.op
                              || (OSC_RDMA_OP_REPLACE == reduction.op && !access->fetches);
    return access->bytes / reduction.element->size <= osc_rdma_settings.network_max_atomics
           && ((!one_transfer && osc_rdma_nic_has_atomic(iface->nic, reduction))
               || (!is_unopposed(endpoint->super.peer, reduction.op, false)
                   && OSC_RDMA_WORD_MODE == current_mode(iface)));
}

static void add(osc_rdma_nic_endpoint_t *endpoint, const osc_rdma_access_t *access,
                osc_rdma_walk_t *walk, bool by_words, bool copies)
{
    const osc_rdma_batch_class_t class = {
        .kind = by_words ? OSC_RDMA_WORDS : OSC_RDMA_BULK,
        .word_size = by_words ? access->reduction.element->size : 0,
        .unopposed = is_unopposed(endpoint->super.peer, access->reduction.op, by_words)};
    if (by_words && !class.unopposed) {
        count_word(endpoint->iface);
    } else if (!class.unopposed && is_word(endpoint->iface->nic, access->reduction.element, 0)) {
        endpoint->iface->words_in_a_row = 0;
    }
    osc_rdma_batch_add(endpoint, class, walk, access, copies);
}

/* Under acc_single_intrinsic others update the words with no lock, whatever the mode. */
static void add_by_alignment(osc_rdma_nic_endpoint_t *endpoint, const osc_rdma_access_t *access,
                             osc_rdma_walk_t *walk, bool copies)
{
    const osc_rdma_element_t *element = access->reduction.element;
    for (size_t left = access->bytes; 0 != left;) {
        const size_t block = osc_rdma_min(walk->target.left, left);
        walk->remaining = osc_rdma_max(block - block % element->size, element->size);
        left -= walk->remaining;
        add(endpoint, access, walk, is_word(endpoint->iface->nic, element, walk->target.address),
            copies);
    }
}

/* Programs that never complete an accumulate get away with it on stock, most of all a lone one. */
static bool may_queue(const osc_rdma_nic_iface_t *iface, const osc_rdma_access_t *access,
                      bool by_words)
{
    if (access->bytes > LARGEST_QUEUED || (access->fetches && NULL != access->completion)) {
        return false;
    }
    return !iface->super.context->lenient || (by_words && iface->accumulated_since_flush);
}

int osc_rdma_nic_accumulate(osc_rdma_endpoint_t *super, const osc_rdma_access_t *access)
{
    osc_rdma_nic_endpoint_t *endpoint = osc_rdma_nic_endpoint(super);
    osc_rdma_nic_iface_t *iface = endpoint->iface;
    const osc_rdma_context_t *context = iface->super.context;
    osc_rdma_walk_t walk;
    assert(context->nic_atomics);
    osc_rdma_walk_begin(&walk, access, endpoint->base);

    osc_rdma_thread_lock(&iface->nic->lock);
    if (context->lenient) {
        osc_rdma_nic_keep_order(endpoint, &walk, OSC_RDMA_WORK_ATOMIC);
    }
    const bool always_words
        = context->lock_free && is_word(iface->nic, access->reduction.element, 0);
    const bool by_words = always_words || prefers_words(endpoint, access, &walk);
    const bool queues = may_queue(iface, access, by_words);
    if (always_words) {
        add_by_alignment(endpoint, access, &walk, queues);
    } else {
        add(endpoint, access, &walk, by_words, queues);
    }
    iface->accumulated_since_flush = true;
    if (!queues) {
        osc_rdma_batch_run_accumulates(endpoint);
    }
    osc_rdma_thread_unlock(&iface->nic->lock);
    return OMPI_SUCCESS;
}
