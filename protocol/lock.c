/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/lock.h"

#include "common/wait.h"
#include "protocol/backoff.h"

#define WORD OSC_RDMA_WORD(lock)
#define LINE OSC_RDMA_WORD(lock_line)
#define WAITERS (OSC_RDMA_FIELD * OSC_RDMA_WAITER)

/* Nanoseconds. Several time slices, since the line stands still while its head is not running. */
enum { LONGEST_RACE = 20000000 };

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
OSC_RDMA_INLINE uint64_t likely_word(osc_rdma_peer_t *peer, const osc_rdma_attempt_t *attempt,
                                     uint64_t reservation)
{
    if (!attempt->tried) {
        return 0;
    }
    return peer->context->nic_atomics ? (attempt->seen & WAITERS) + reservation
                                      : osc_rdma_control_read(peer, WORD);
}

/* `reservation` is this writer's own, or zero. */
OSC_RDMA_INLINE bool try_writer(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt,
                                uint64_t reservation)
{
    const uint64_t expected = likely_word(peer, attempt, reservation);
    attempt->seen = expected;
    if (reservation == (expected & ~WAITERS)) {
        const uint64_t mine = osc_rdma_lock_share(OSC_RDMA_EXCLUSIVE, attempt->rank)
                              - (attempt->queued ? OSC_RDMA_WAITER : 0) - reservation;
        attempt->seen = osc_rdma_control_compare_swap(peer, WORD, expected, expected + mine);
        if (expected == attempt->seen) {
            return true;
        }
    }
    attempt->tried = true;
    if (!attempt->queued) {
        attempt->queued = true;
        attempt->since = osc_rdma_nanoseconds();
        attempt->seen = osc_rdma_control_add(peer, WORD, OSC_RDMA_WAITER) + OSC_RDMA_WAITER;
    }
    return false;
}

static bool try_to_reserve(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    const bool draws = OSC_RDMA_RACING == attempt->standing;
    const uint64_t line = draws ? osc_rdma_control_add(peer, LINE, OSC_RDMA_TICKET)
                                : osc_rdma_control_read(peer, LINE);
    if (draws) {
        attempt->ticket = osc_rdma_ticket_drawn(line);
        attempt->standing = OSC_RDMA_IN_LINE;
    }
    if (osc_rdma_ticket_is_served(attempt->ticket, line)) {
        attempt->seen = osc_rdma_control_add(peer, WORD, OSC_RDMA_RESERVED);
        attempt->standing = OSC_RDMA_HAS_RESERVED;
    } else if (osc_rdma_waits_are_watched()) {
        attempt->seen = osc_rdma_control_read(peer, WORD);
    }
    return OSC_RDMA_HAS_RESERVED == attempt->standing;
}

static bool try_writer_again(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    if (OSC_RDMA_RACING == attempt->standing
        && osc_rdma_nanoseconds() - attempt->since < LONGEST_RACE) {
        return try_writer(peer, attempt, 0);
    }
    if ((OSC_RDMA_HAS_RESERVED != attempt->standing && !try_to_reserve(peer, attempt))
        || !try_writer(peer, attempt, OSC_RDMA_RESERVED)) {
        return false;
    }
    (void) osc_rdma_control_add(peer, LINE, osc_rdma_ticket_release(attempt->ticket));
    return true;
}

bool osc_rdma_lock_try(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    assert(OSC_RDMA_UNLOCKED != attempt->mode);
    if (OSC_RDMA_SHARED == attempt->mode) {
        return try_reader(peer, attempt);
    }
    return attempt->tried ? try_writer_again(peer, attempt) : try_writer(peer, attempt, 0);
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
                                              : !try_writer(peer, &attempt, 0))) {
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
