/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank's control block: the words by which others lock it, signal it and find its regions.
 *
 * All atomics on one block come from CPUs, or all from the NIC. Its owner may always load from
 * it. */
#ifndef OSC_RDMA_PATH_CONTROL_H
#define OSC_RDMA_PATH_CONTROL_H

#include "path/rdma.h"

#define OSC_RDMA_OWN_LINE _Alignas(OSC_RDMA_CACHE_LINE)

/* Where the owner's log of attached regions is. Guarded by regions_lock. */
typedef struct {
    uint64_t end; /* also serves as the generation of the regions */
    uint64_t start;
    uint64_t address;
    unsigned char handle[MCA_BTL_REG_HANDLE_MAX_SIZE];
} osc_rdma_log_notice_t;

struct osc_rdma_control {
    OSC_RDMA_OWN_LINE uint64_t lock;
    uint64_t global_lock; /* on rank 0, under two_level */
    OSC_RDMA_OWN_LINE uint64_t accumulate_lock;
    OSC_RDMA_OWN_LINE uint64_t completions;
    uint64_t barrier[OSC_RDMA_BARRIER_ROUNDS];
    OSC_RDMA_OWN_LINE uint64_t base; /* of the window, for the copy path */
    uint64_t regions_lock;
    osc_rdma_log_notice_t log;
    /* One bit for each rank that posts by an atomic. It flips the bit, and has at most one post
     * unanswered, so nothing needs clearing and nothing can overflow. */
    OSC_RDMA_OWN_LINE uint64_t posts[];
};

#define OSC_RDMA_WORD(member) offsetof(osc_rdma_control_t, member)

OSC_RDMA_INLINE size_t osc_rdma_control_bytes(size_t posters)
{
    return osc_rdma_round_up(sizeof(osc_rdma_control_t) + (posters + 7) / 8,
                             2 * (size_t) OSC_RDMA_CACHE_LINE);
}

OSC_RDMA_INLINE uint64_t *osc_rdma_control_word(const osc_rdma_peer_t *peer, size_t word)
{
    return (uint64_t *) ((char *) peer->control + word);
}

/* These three return the word's former value. */
OSC_RDMA_INLINE uint64_t osc_rdma_control_add(osc_rdma_peer_t *peer, size_t word, uint64_t value)
{
    if (OPAL_LIKELY(NULL != peer->control)) {
        return __atomic_fetch_add(osc_rdma_control_word(peer, word), value, __ATOMIC_SEQ_CST);
    }
    return osc_rdma_rdma_control_add(peer, word, value);
}

OSC_RDMA_INLINE uint64_t osc_rdma_control_compare_swap(osc_rdma_peer_t *peer, size_t word,
                                                       uint64_t expected, uint64_t value)
{
    if (OPAL_LIKELY(NULL != peer->control)) {
        __atomic_compare_exchange_n(osc_rdma_control_word(peer, word), &expected, value, false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_ACQUIRE);
        return expected;
    }
    return osc_rdma_rdma_control_compare_swap(peer, word, expected, value);
}

OSC_RDMA_INLINE uint64_t osc_rdma_control_read(osc_rdma_peer_t *peer, size_t word)
{
    if (OPAL_LIKELY(NULL != peer->control)) {
        return OSC_RDMA_LOAD(osc_rdma_control_word(peer, word));
    }
    return osc_rdma_rdma_control_add(peer, word, 0);
}

/* Adds without waiting for a NIC's answer, until osc_rdma_wait_for_background(). */
OSC_RDMA_INLINE void osc_rdma_control_send(osc_rdma_peer_t *peer, size_t word, uint64_t value)
{
    if (OPAL_LIKELY(NULL != peer->control)) {
        __atomic_fetch_add(osc_rdma_control_word(peer, word), value, __ATOMIC_SEQ_CST);
    } else {
        osc_rdma_rdma_control_send(peer, word, value);
    }
}

/* accumulate_lock and regions_lock are plain mutexes: zero, or the holder's rank plus one. */
OSC_RDMA_INLINE uint64_t osc_rdma_mutex_value(const osc_rdma_peer_t *peer)
{
    return (uint64_t) peer->domain->rank + 1;
}

OSC_RDMA_INLINE bool osc_rdma_mutex_try(osc_rdma_peer_t *peer, size_t word)
{
    return 0 == osc_rdma_control_compare_swap(peer, word, 0, osc_rdma_mutex_value(peer));
}

OSC_RDMA_INLINE void osc_rdma_mutex_release(osc_rdma_peer_t *peer, size_t word)
{
    if (OPAL_LIKELY(NULL != peer->control)) {
        OSC_RDMA_STORE(osc_rdma_control_word(peer, word), 0);
    } else {
        osc_rdma_rdma_control_send(peer, word, -osc_rdma_mutex_value(peer));
    }
}

/* The word that a signal other than a post counts in. */
OSC_RDMA_INLINE size_t osc_rdma_signal_word(unsigned signal)
{
    return OSC_RDMA_SIGNAL_COMPLETE == signal
               ? OSC_RDMA_WORD(completions)
               : OSC_RDMA_WORD(barrier) + (signal - OSC_RDMA_SIGNAL_BARRIER) * sizeof(uint64_t);
}

/* Whether this peer has posted to us an odd number of times. */
OSC_RDMA_INLINE bool osc_rdma_post_parity(const osc_rdma_peer_t *peer)
{
    if (peer->slot < 0) {
        return OSC_RDMA_LOAD(&peer->message_parity);
    }
    return 1 & OSC_RDMA_LOAD(&peer->domain->control->posts[peer->slot / 64]) >> peer->slot % 64;
}

#endif
