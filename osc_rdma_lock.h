/* SPDX-License-Identifier: BSD-3-Clause */
/* The locks that a rank holds or has deferred, and the fast path of a lock in shared memory. */
#ifndef OSC_RDMA_LOCK_H
#define OSC_RDMA_LOCK_H

#include "osc_rdma.h"
#include "protocol/backoff.h"

/* Whose lock may not have been granted yet, on any window; or NULL. A process has at most one such,
 * so that its locks are taken in the program's order. */
extern osc_rdma_peer_t *osc_rdma_deferred_peer;

/* Equal for all threads unless several may be inside MPI at once. */
uintptr_t osc_rdma_this_thread(void);

/* Waits for the lock that this thread has deferred, if any. */
void osc_rdma_settle_lock(const osc_rdma_window_t *window);

/* Take and release the lock that the peer's epoch names. The last completes its operations. */
void osc_rdma_acquire(osc_rdma_window_t *window, osc_rdma_peer_t *peer, bool holds_exclusive);
void osc_rdma_start_release(osc_rdma_peer_t *peer);
void osc_rdma_finish_release(osc_rdma_window_t *window, osc_rdma_peer_t *peer);

/* Inside MPI_Win_lock_all under on_demand, before the first use of a peer. */
void osc_rdma_lock_on_demand(osc_rdma_window_t *window, osc_rdma_peer_t *peer);

/* The peer, if locking it is a matter of one word in shared memory. */
OSC_RDMA_INLINE osc_rdma_peer_t *osc_rdma_mapped_lock_peer(const osc_rdma_window_t *window,
                                                           int rank)
{
    osc_rdma_peer_t *peer = (unsigned) rank < (unsigned) window->context.size
                                ? osc_rdma_peer_known(&window->context, rank)
                                : NULL;
    return NULL != peer && peer->locks_in_place && !window->observed ? peer : NULL;
}

/* Takes a lock that nobody else wants, or leaves no trace. */
OSC_RDMA_INLINE bool osc_rdma_try_uncontended(const osc_rdma_window_t *window,
                                              osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    osc_rdma_control_t *control = peer->control;
    if (OSC_RDMA_SHARED == mode) {
        if (OPAL_LIKELY(__atomic_fetch_add(&control->lock, OSC_RDMA_READER, __ATOMIC_SEQ_CST)
                        <= OSC_RDMA_READERS)) {
            osc_rdma_backoff_reset(&peer->backoff);
            return true;
        }
    } else if (NULL == window->gate.word
               || !osc_rdma_lock_seize(control, window->gate.shares[mode])) {
        return false;
    } else if (OPAL_LIKELY(osc_rdma_gate_is_clear(&window->gate))) {
        return true;
    }
    osc_rdma_lock_release_mapped(control, window->gate.shares[mode]);
    return false;
}

/* These two serve a rank's only lock. False if the call must take the slow path. With threads the
 * caller holds the window's thread lock. */
OSC_RDMA_INLINE bool osc_rdma_lock_fast(osc_rdma_window_t *window, osc_rdma_peer_t *peer,
                                        osc_rdma_lock_mode_t mode)
{
    if (OPAL_UNLIKELY(!osc_rdma_epoch_is(&window->epochs, OSC_RDMA_IDLE) || window->info.no_locks
                      || NULL != OSC_RDMA_PEEK(&osc_rdma_deferred_peer)
                      || !osc_rdma_try_uncontended(window, peer, mode))) {
        return false;
    }
    osc_rdma_epoch_move(&window->epochs, OSC_RDMA_ON_LOCK);
    window->locks = 1;
    window->exclusive_locks = OSC_RDMA_EXCLUSIVE == mode;
    peer->epoch.mode = (uint8_t) mode;
    OSC_RDMA_STORE(&peer->epoch.open, true);
    return true;
}

OSC_RDMA_INLINE bool osc_rdma_unlock_fast(osc_rdma_window_t *window, osc_rdma_peer_t *peer)
{
    if (OPAL_UNLIKELY(!osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK) || 1 != window->locks
                      || !peer->epoch.open || peer->epoch.unchecked
                      || OSC_RDMA_UNCOUNTED != peer->epoch.entry)) {
        return false;
    }
    osc_rdma_lock_release_mapped(peer->control, window->gate.shares[peer->epoch.mode]);
    osc_rdma_epoch_move(&window->epochs, OSC_RDMA_ON_LAST_UNLOCK);
    window->locks = window->exclusive_locks = 0;
    peer->epoch.mode = OSC_RDMA_UNLOCKED;
    OSC_RDMA_POKE(&peer->epoch.open, false);
    return true;
}

#endif
