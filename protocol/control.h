/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank's control block: the words by which others lock it, signal it and find its regions.
 *
 * All atomics on one block come from CPUs, or all from the NIC. Its owner may always load from it,
 * and store to the words that others only read. */
#ifndef OSC_RDMA_PROTOCOL_CONTROL_H
#define OSC_RDMA_PROTOCOL_CONTROL_H

#include "common/peer.h"
#include "memory/segment.h"

#define OSC_RDMA_OWN_LINE _Alignas(OSC_RDMA_CACHE_LINE)

/* A barrier of up to 2^31 ranks has at most this many rounds. */
enum { OSC_RDMA_BARRIER_ROUNDS = 31 };

/* Where the owner's log of attached regions is. Guarded by regions_lock. */
typedef struct {
    uint64_t end; /* also serves as the generation of the regions */
    uint64_t start;
    uint64_t address;
} osc_rdma_log_notice_t;

/* See protocol/lease.h. */
typedef enum { OSC_RDMA_LOCK_LEASE, OSC_RDMA_ATOMICS_LEASE, OSC_RDMA_LEASES } osc_rdma_lease_kind_t;

typedef struct {
    uint64_t revocations; /* others add to it */
    uint64_t in_use;      /* only its owner writes it */
} osc_rdma_lease_words_t;

struct osc_rdma_control {
    OSC_RDMA_OWN_LINE uint64_t lock;
    uint64_t lock_line; /* of the writers that have waited long */
    uint64_t gate;      /* on rank 0, under two_level */
    OSC_RDMA_OWN_LINE uint64_t accumulate_lock;
    OSC_RDMA_OWN_LINE uint64_t completions;
    uint64_t barrier[OSC_RDMA_BARRIER_ROUNDS][2];
    OSC_RDMA_OWN_LINE uint64_t base; /* of the window, in its owner */
    uint64_t warned; /* on a node's first rank: some rank has said what leniency forgave */
    uint64_t regions_lock;
    osc_rdma_log_notice_t log;
    osc_rdma_locator_t heap; /* of the regions that are in it */
    OSC_RDMA_OWN_LINE osc_rdma_lease_words_t leases[OSC_RDMA_LEASES];
    /* One bit for each rank that posts by an atomic. It flips the bit, and has at most one post
     * unanswered, so nothing needs clearing and nothing can overflow. */
    OSC_RDMA_OWN_LINE uint64_t posts[];
    /* Then the key of the log, if a NIC reads that; and on rank 0 the rolls of the leases. */
};

#define OSC_RDMA_WORD(member) offsetof(osc_rdma_control_t, member)

enum { OSC_RDMA_RANKS_PER_ROLL_WORD = 32 };

OSC_RDMA_INLINE size_t osc_rdma_roll_words(const osc_rdma_context_t *context)
{
    return ((size_t) context->size + OSC_RDMA_RANKS_PER_ROLL_WORD - 1)
           / OSC_RDMA_RANKS_PER_ROLL_WORD;
}

/* The offsets of what follows the posts, and the size of a rank's block. */
size_t osc_rdma_control_log_key(const osc_rdma_context_t *context, int rank);
size_t osc_rdma_control_roll(const osc_rdma_context_t *context, osc_rdma_lease_kind_t kind);
size_t osc_rdma_control_bytes(const osc_rdma_context_t *context, int rank);

/* A release completes the stores before it, so no later load may pass it. Only aarch64's pairs of
 * exclusive accesses let one. */
#if defined(__aarch64__) && !defined(__ARM_FEATURE_ATOMICS)
#define osc_rdma_fence_after_release osc_rdma_full_fence
#else
#define osc_rdma_fence_after_release() ((void) 0)
#endif

/* Carries an operation out on a block that is mapped here, and returns the former value. */
OSC_RDMA_INLINE uint64_t osc_rdma_control_apply(osc_rdma_control_t *control,
                                                osc_rdma_control_op_t op)
{
    uint64_t *word = (uint64_t *) ((char *) control + op.word);
    switch (op.kind) {
    case OSC_RDMA_CONTROL_ADD:
        return __atomic_fetch_add(word, op.value, __ATOMIC_SEQ_CST);
    case OSC_RDMA_CONTROL_COMPARE_SWAP:
        __atomic_compare_exchange_n(word, &op.expected, op.value, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST);
        return op.expected;
    case OSC_RDMA_CONTROL_WRITE:
        OSC_RDMA_STORE(word, op.value);
        return op.expected;
    default:
        return __atomic_load_n(word, __ATOMIC_SEQ_CST);
    }
}

/* Starts an operation, which its completion counts. */
OSC_RDMA_INLINE void osc_rdma_control_start(osc_rdma_peer_t *peer, osc_rdma_control_op_t op)
{
    if (OPAL_UNLIKELY(NULL == peer->control)) {
        peer->endpoint->ops->control(peer->endpoint, &op);
    } else if (NULL != op.result) {
        *op.result = osc_rdma_control_apply(peer->control, op);
    } else {
        (void) osc_rdma_control_apply(peer->control, op);
    }
}

uint64_t osc_rdma_control_await(osc_rdma_peer_t *peer, osc_rdma_control_op_t op);

/* These three wait, and return the word's former value. */
OSC_RDMA_INLINE uint64_t osc_rdma_control_now(osc_rdma_peer_t *peer, osc_rdma_control_op_t op)
{
    return OPAL_LIKELY(NULL != peer->control) ? osc_rdma_control_apply(peer->control, op)
                                              : osc_rdma_control_await(peer, op);
}

OSC_RDMA_INLINE uint64_t osc_rdma_control_add(osc_rdma_peer_t *peer, size_t word, uint64_t value)
{
    return osc_rdma_control_now(
        peer, (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_ADD, .word = word, .value = value});
}

OSC_RDMA_INLINE uint64_t osc_rdma_control_compare_swap(osc_rdma_peer_t *peer, size_t word,
                                                       uint64_t expected, uint64_t value)
{
    return osc_rdma_control_now(peer, (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_COMPARE_SWAP,
                                                              .word = word,
                                                              .value = value,
                                                              .expected = expected});
}

OSC_RDMA_INLINE uint64_t osc_rdma_control_read(osc_rdma_peer_t *peer, size_t word)
{
    return osc_rdma_control_now(
        peer, (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_READ, .word = word});
}

/* Adds in the window's background. */
OSC_RDMA_INLINE void osc_rdma_control_send(osc_rdma_peer_t *peer, size_t word, uint64_t value)
{
    osc_rdma_control_start(peer, (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_ADD,
                                                         .word = word,
                                                         .value = value,
                                                         .completion = &peer->context->background});
    osc_rdma_fence_after_release();
}

/* Among CPUs, accumulate_lock is zero or its holder's rank plus one. */
OSC_RDMA_INLINE bool osc_rdma_accumulate_trylock(const osc_rdma_peer_t *peer)
{
    uint64_t unlocked = 0;
    assert(!peer->context->nic_atomics);
    return __atomic_compare_exchange_n(&peer->control->accumulate_lock, &unlocked,
                                       (uint64_t) peer->context->rank + 1, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

/* For assertions: by some thread of this process. */
OSC_RDMA_INLINE bool osc_rdma_accumulate_is_locked(const osc_rdma_peer_t *peer)
{
    return (uint64_t) peer->context->rank + 1 == OSC_RDMA_PEEK(&peer->control->accumulate_lock);
}

void osc_rdma_accumulate_await_lock(const osc_rdma_peer_t *peer);

OSC_RDMA_INLINE void osc_rdma_accumulate_lock(const osc_rdma_peer_t *peer)
{
    if (OPAL_UNLIKELY(!osc_rdma_accumulate_trylock(peer))) {
        osc_rdma_accumulate_await_lock(peer);
    }
}

OSC_RDMA_INLINE void osc_rdma_accumulate_unlock(const osc_rdma_peer_t *peer)
{
    assert(osc_rdma_accumulate_is_locked(peer));
    OSC_RDMA_STORE(&peer->control->accumulate_lock, 0);
}

/* lock_line, regions_lock, and on a NIC accumulate_lock, are ticket locks: the upper half counts
 * the tickets drawn, and the lower half those served. So they are fair, and a holder knows who came
 * between. */
#define OSC_RDMA_TICKET (UINT64_C(1) << 32)

OSC_RDMA_INLINE uint32_t osc_rdma_ticket_drawn(uint64_t word)
{
    return (uint32_t) (word >> 32);
}

OSC_RDMA_INLINE bool osc_rdma_ticket_is_served(uint32_t ticket, uint64_t word)
{
    return ticket == (uint32_t) word;
}

/* What its holder adds to release it, with no carry into the upper half. */
OSC_RDMA_INLINE uint64_t osc_rdma_ticket_release(uint32_t ticket)
{
    return UINT32_MAX == ticket ? 1 - OSC_RDMA_TICKET : 1;
}

uint32_t osc_rdma_regions_lock(osc_rdma_peer_t *peer);
void osc_rdma_regions_unlock(osc_rdma_peer_t *peer, uint32_t ticket);

#endif
