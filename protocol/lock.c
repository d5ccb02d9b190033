/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/lock.h"

#include "common/wait.h"
#include "protocol/backoff.h"

#define WORD OSC_RDMA_WORD(lock)
#define WAITERS (OSC_RDMA_FIELD * OSC_RDMA_WAITER)

/* A reader that finds a writer inside stays counted, which puts it ahead of the next writer. */
OSC_RDMA_INLINE bool may_stay(osc_rdma_attempt_t *attempt, uint64_t word)
{
    attempt->seen = word;
    if (0 != (word & OSC_RDMA_WRITERS) || 0 == (word & WAITERS)) {
        osc_rdma_backoff_reset(attempt->backoff);
        return true;
    }
    return osc_rdma_backoff_is_over(attempt->backoff, &attempt->since);
}

OSC_RDMA_INLINE bool try_reader(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    if (attempt->queued) {
        attempt->seen = osc_rdma_control_read(peer, WORD);
        return 0 == (attempt->seen & OSC_RDMA_WRITERS);
    }
    /* Only look after a refusal: a refused reader's count would keep foiling the writer. */
    if (attempt->tried && !may_stay(attempt, osc_rdma_control_read(peer, WORD))) {
        return false;
    }
    attempt->tried = true;
    attempt->queued = may_stay(attempt, osc_rdma_control_add(peer, WORD, OSC_RDMA_READER));
    if (!attempt->queued) {
        (void) osc_rdma_control_add(peer, WORD, -OSC_RDMA_READER);
    }
    return attempt->queued && 0 == (attempt->seen & OSC_RDMA_WRITERS);
}

/* On a NIC a look costs as much as a try, so there a writer guesses that the holders have left. */
OSC_RDMA_INLINE uint64_t likely_word(osc_rdma_peer_t *peer, const osc_rdma_attempt_t *attempt)
{
    if (!attempt->tried) {
        return 0;
    }
    return peer->context->nic_atomics ? attempt->seen & WAITERS : osc_rdma_control_read(peer, WORD);
}

OSC_RDMA_INLINE bool try_writer(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    const uint64_t expected = likely_word(peer, attempt);
    attempt->seen = expected;
    if (0 == (expected & (OSC_RDMA_READERS | OSC_RDMA_WRITERS))) {
        const uint64_t mine = osc_rdma_lock_share(OSC_RDMA_EXCLUSIVE, attempt->rank)
                              - (attempt->queued ? OSC_RDMA_WAITER : 0);
        attempt->seen = osc_rdma_control_compare_swap(peer, WORD, expected, expected + mine);
        if (expected == attempt->seen) {
            return true;
        }
    }
    attempt->tried = true;
    if (!attempt->queued) {
        attempt->queued = true;
        attempt->seen = osc_rdma_control_add(peer, WORD, OSC_RDMA_WAITER) + OSC_RDMA_WAITER;
    }
    return false;
}

bool osc_rdma_lock_try(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    assert(OSC_RDMA_UNLOCKED != attempt->mode);
    return OSC_RDMA_SHARED == attempt->mode ? try_reader(peer, attempt) : try_writer(peer, attempt);
}

static OSC_RDMA_OUT_OF_LINE void wait_for_lock(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    osc_rdma_wait_t wait = osc_rdma_wait(peer->context, "the lock on", peer->rank);
    do {
        wait.holder = osc_rdma_lock_writer(attempt->seen);
        wait.readers = osc_rdma_lock_readers(attempt->seen);
        osc_rdma_wait_step(&wait);
    } while (!osc_rdma_lock_try(peer, attempt));
}

void osc_rdma_lock_by_atomics(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode)
{
    osc_rdma_peer_t *peer = endpoint->peer;
    osc_rdma_attempt_t attempt
        = {.mode = mode, .rank = peer->context->rank, .backoff = &peer->backoff};
    if (OPAL_UNLIKELY(OSC_RDMA_SHARED == mode ? !try_reader(peer, &attempt)
                                              : !try_writer(peer, &attempt))) {
        wait_for_lock(peer, &attempt);
    }
}

void osc_rdma_unlock_by_atomics(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode)
{
    osc_rdma_peer_t *peer = endpoint->peer;
    const uint64_t release = -osc_rdma_lock_share(mode, peer->context->rank);
    endpoint->ops->flush(endpoint, OSC_RDMA_REMOTE);
    /* A rank that unlocks itself often goes on to compute, and its NIC may need it to poll. */
    if (peer == peer->context->self) {
        (void) osc_rdma_control_add(peer, WORD, release);
    } else {
        osc_rdma_control_send(peer, WORD, release);
    }
}
