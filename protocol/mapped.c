/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/mapped.h"

#include "protocol/control.h"

/* Whether an element is updated by atomics. The op and the count have no say in this, so all who
 * touch an element agree on it. */
static bool is_lock_free(const osc_rdma_context_t *context, const osc_rdma_element_t *element,
                         uint64_t address)
{
    return context->lock_free && (4 == element->size || 8 == element->size)
           && 0 == (address & (element->size - 1U));
}

/* Leaves the former value in `former`. Returns whether that took one instruction. */
#define DEFINE_UPDATE(name, word_t)                                                              \
    static bool name(osc_rdma_reduction_t reduction, void *target, const char *operand,          \
                     void *former)                                                               \
    {                                                                                            \
        typedef word_t word;                                                                     \
        const bool adds                                                                          \
            = OSC_RDMA_OP_SUM == reduction.op && osc_rdma_element_is_integer(reduction.element); \
        word old = __atomic_load_n((word *) target, __ATOMIC_SEQ_CST);                           \
        word new[2]; /* as long as any element that could be added inline */                     \
        memcpy(new, operand, sizeof old);                                                        \
        if (adds) {                                                                              \
            old = __atomic_fetch_add((word *) target, new[0], __ATOMIC_SEQ_CST);                 \
        } else if (OSC_RDMA_OP_NO_OP != reduction.op) {                                          \
            do {                                                                                 \
                new[0] = old;                                                                    \
                osc_rdma_reduce_packed(reduction, new, operand, sizeof old);                     \
            } while (new[0] != old                                                               \
                     && !__atomic_compare_exchange_n((word *) target, &old, new[0], false,       \
                                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));       \
        }                                                                                        \
        memcpy(former, &old, sizeof old);                                                        \
        return adds || OSC_RDMA_OP_NO_OP == reduction.op || OSC_RDMA_OP_REPLACE == reduction.op  \
               || OSC_RDMA_OP_COMPARE_SWAP == reduction.op;                                      \
    }
DEFINE_UPDATE(update_32_bits, uint32_t)
DEFINE_UPDATE(update_64_bits, uint64_t)

static void update_in_place(osc_rdma_walk_t *walk, osc_rdma_reduction_t reduction, bool fetches,
                            size_t bytes)
{
    if (fetches) {
        osc_rdma_cursor_t reader = walk->target;
        osc_rdma_copy(&walk->result, &reader, bytes);
    }
    osc_rdma_reduce(reduction, &walk->target, &walk->origin, bytes);
    walk->remaining -= bytes;
}

static void update_word(osc_rdma_context_t *context, osc_rdma_walk_t *walk,
                        osc_rdma_reduction_t reduction, bool fetches)
{
    const size_t size = reduction.element->size;
    _Alignas(uint64_t) char operand[2 * sizeof(uint64_t)] = {0};
    char former[sizeof(uint64_t)];
    osc_rdma_pack(operand, &walk->origin, osc_rdma_operand_bytes(reduction.op, size));
    const bool native = (8 == size ? update_64_bits : update_32_bits)(
        reduction, (void *) walk->target.address, operand, former);
    osc_rdma_count(
        context, native ? &context->counters.native_atomics : &context->counters.looped_atomics, 1);
    osc_rdma_cursor_skip(&walk->target, size);
    if (fetches) {
        osc_rdma_unpack(&walk->result, former, size);
    }
    walk->remaining -= size;
}

/* Others update the words with no lock, so we must use atomics on them even while we hold it. */
static void update_each_element(osc_rdma_context_t *context, osc_rdma_walk_t *walk,
                                osc_rdma_reduction_t reduction, bool fetches)
{
    while (0 != walk->remaining) {
        if (is_lock_free(context, reduction.element, walk->target.address)) {
            update_word(context, walk, reduction, fetches);
        } else {
            update_in_place(walk, reduction, fetches, reduction.element->size);
        }
    }
}

void osc_rdma_mapped_accumulate_locked(osc_rdma_peer_t *peer, osc_rdma_walk_t *walk,
                                       osc_rdma_reduction_t reduction, bool fetches)
{
    assert(osc_rdma_accumulate_is_locked(peer));
    if (is_lock_free(peer->context, reduction.element, 0)) {
        update_each_element(peer->context, walk, reduction, fetches);
    } else {
        update_in_place(walk, reduction, fetches, walk->remaining);
    }
}

static void accumulate(osc_rdma_peer_t *peer, const osc_rdma_access_t *access,
                       osc_rdma_walk_t *walk)
{
    osc_rdma_context_t *context = peer->context;
    if (walk->target.left >= access->bytes
        && is_lock_free(context, access->reduction.element, walk->target.address)) {
        update_each_element(context, walk, access->reduction, access->fetches);
        return;
    }
    osc_rdma_count(context, &context->counters.locked_accumulates, 1);
    osc_rdma_accumulate_lock(peer);
    osc_rdma_mapped_accumulate_locked(peer, walk, access->reduction, access->fetches);
    osc_rdma_accumulate_unlock(peer);
}

void osc_rdma_mapped_access(osc_rdma_peer_t *peer, const osc_rdma_access_t *access, uint64_t base)
{
    osc_rdma_walk_t walk;
    osc_rdma_walk_begin(&walk, access, base);
    if (NULL != access->reduction.element) {
        accumulate(peer, access, &walk);
    } else if (access->fetches) {
        osc_rdma_copy(&walk.result, &walk.target, access->bytes);
    } else {
        osc_rdma_copy(&walk.target, &walk.origin, access->bytes);
    }
}
