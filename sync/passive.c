/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_lock and MPI_Win_unlock.
 *
 * The window's thread lock covers the bookkeeping only. While a thread waits for a lock or releases
 * it, the peer has a mode but is not open, and other threads go on. */
#include "osc_rdma_lock.h"
#include "sync/sync.h"
#include "window/error.h"
#include "window/lenient.h"

#define SEVERAL_THREADS UINTPTR_MAX

typedef enum { TAKES, NESTS, WAITS, CLASHES, IN_ACTIVE_EPOCH } verdict_t;

typedef struct {
    opal_list_item_t item;
    const osc_rdma_peer_t *peer;
} waiter_t;

osc_rdma_peer_t *osc_rdma_target_of(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call,
                                    int *status)
{
    if (OPAL_UNLIKELY(ompi_win_peer_invalid(window->win, call->rank))) {
        *status = osc_rdma_misuse(window, MPI_ERR_RANK, call->name, "there is no target %d",
                                  call->rank);
        return NULL;
    }
    osc_rdma_peer_t *peer = osc_rdma_peer(&window->context, call->rank);
    if (OPAL_UNLIKELY(NULL == peer)) {
        *status = osc_rdma_out_of_memory(window, call->name);
    }
    return peer;
}

static verdict_t judge(const osc_rdma_window_t *window, const osc_rdma_peer_t *peer,
                       osc_rdma_lock_mode_t mode)
{
    const osc_rdma_peer_epoch_t *epoch = &peer->epoch;
    const bool by_other_thread
        = 0 != osc_rdma_this_thread() && epoch->locker != osc_rdma_this_thread();
    /* MPI forbids a shared lock inside MPI_Win_lock_all, but programs rely on its being taken. */
    if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK_ALL)) {
        return OSC_RDMA_SHARED == mode
                       && (0 == epoch->nested
                           || osc_rdma_forgives_second_lock(window, by_other_thread, true))
                   ? NESTS
                   : CLASHES;
    }
    if (!osc_rdma_epoch_allows(&window->epochs, OSC_RDMA_ON_LOCK)) {
        return IN_ACTIVE_EPOCH;
    }
    if (OSC_RDMA_UNLOCKED == epoch->mode) {
        return TAKES;
    }
    const bool both_shared = OSC_RDMA_SHARED == mode && OSC_RDMA_SHARED == epoch->mode;
    if (!osc_rdma_forgives_second_lock(window, by_other_thread, both_shared)) {
        return CLASHES;
    }
    return both_shared && OSC_RDMA_PEEK(&epoch->open) ? NESTS : WAITS;
}

/* A lock that has become free is for the thread that has waited longest. Any may share one that is
 * held, whose holders may be waiting for it. */
static bool must_wait(osc_rdma_window_t *window, const waiter_t *me, verdict_t verdict)
{
    if (TAKES == verdict) {
        waiter_t *waiter;
        OPAL_LIST_FOREACH (waiter, &window->lock_waiters, waiter_t) {
            if (waiter->peer == me->peer) {
                return waiter != me;
            }
        }
    }
    return WAITS == verdict;
}

/* Never returns WAITS. A waiter counts as a lock, so that the fast path cannot pass it. */
static verdict_t judge_in_turn(osc_rdma_window_t *window, const osc_rdma_peer_t *peer,
                               osc_rdma_lock_mode_t mode)
{
    waiter_t me = {.peer = peer};
    verdict_t verdict = judge(window, peer, mode);
    if (OPAL_LIKELY(!must_wait(window, &me, verdict))) {
        return verdict;
    }
    osc_rdma_wait_t wait = osc_rdma_wait(&window->context, "another thread to unlock", peer->rank);
    OBJ_CONSTRUCT(&me.item, opal_list_item_t);
    opal_list_append(&window->lock_waiters, &me.item);
    window->locks++;
    do {
        osc_rdma_wait_unlocked(&wait, &window->lock);
        verdict = judge(window, peer, mode);
    } while (must_wait(window, &me, verdict));
    window->locks--;
    (void) opal_list_remove_item(&window->lock_waiters, &me.item);
    OBJ_DESTRUCT(&me.item);
    return verdict;
}

/* Returns whether the rank held an exclusive lock before. */
static bool enter(osc_rdma_window_t *window, osc_rdma_peer_t *peer,
                  const osc_rdma_sync_call_t *call, verdict_t verdict)
{
    osc_rdma_peer_epoch_t *epoch = &peer->epoch;
    const bool held_exclusive = 0 != window->exclusive_locks;
    const bool is_first
        = TAKES == verdict
          || (0 == epoch->nested && osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK_ALL));
    epoch->locker = is_first || epoch->locker == osc_rdma_this_thread() ? osc_rdma_this_thread()
                                                                        : SEVERAL_THREADS;
    window->locks++;
    if (NESTS == verdict) {
        epoch->nested++;
    } else {
        osc_rdma_epoch_move(&window->epochs, OSC_RDMA_ON_LOCK);
        epoch->mode = (uint8_t) call->mode;
        epoch->unchecked = 0 != (call->assertions & MPI_MODE_NOCHECK);
        OSC_RDMA_POKE(&window->exclusive_locks,
                      window->exclusive_locks + (OSC_RDMA_EXCLUSIVE == call->mode));
    }
    return held_exclusive;
}

int osc_rdma_lock(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    int status = OMPI_SUCCESS;
    osc_rdma_peer_t *peer = osc_rdma_target_of(window, call, &status);
    if (NULL == peer) {
        return status;
    }
    if (OPAL_UNLIKELY(window->info.no_locks) && !osc_rdma_forgives_no_locks(window)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                               "cannot lock target %d: the window has no_locks set", call->rank);
    }
    if (OPAL_UNLIKELY(osc_rdma_epoch_is(&window->epochs, OSC_RDMA_FENCE | OSC_RDMA_START))) {
        osc_rdma_try_lapse(window, OSC_RDMA_FENCE | OSC_RDMA_START, call->name);
    }

    osc_rdma_thread_lock(&window->lock);
    const verdict_t verdict = judge_in_turn(window, peer, call->mode);
    const bool held_exclusive = verdict < WAITS && enter(window, peer, call, verdict);
    osc_rdma_thread_unlock(&window->lock);
    if (verdict > WAITS) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name, "cannot lock target %d: %s",
                               call->rank,
                               CLASHES == verdict ? "this rank has already locked it"
                                                  : "an active target epoch is open");
    }
    if (TAKES == verdict) {
        if (!peer->epoch.unchecked) {
            osc_rdma_acquire(window, peer, held_exclusive);
        }
        OSC_RDMA_STORE(&peer->epoch.open, true);
    }
    return OMPI_SUCCESS;
}

static void leave(osc_rdma_window_t *window, osc_rdma_peer_t *peer, bool released)
{
    osc_rdma_thread_lock(&window->lock);
    if (released) {
        OSC_RDMA_POKE(&window->exclusive_locks,
                      window->exclusive_locks - (OSC_RDMA_EXCLUSIVE == peer->epoch.mode));
        peer->epoch.mode = OSC_RDMA_UNLOCKED;
    }
    if (0 == --window->locks && osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK)) {
        osc_rdma_epoch_move(&window->epochs, OSC_RDMA_ON_LAST_UNLOCK);
    }
    osc_rdma_thread_unlock(&window->lock);
}

int osc_rdma_unlock(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    int status = OMPI_SUCCESS;
    osc_rdma_peer_t *peer = osc_rdma_target_of(window, call, &status);
    if (NULL == peer) {
        return status;
    }
    osc_rdma_thread_lock(&window->lock);
    const bool is_nested = 0 != peer->epoch.nested;
    const bool releases = !is_nested && osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK)
                          && OSC_RDMA_LOAD(&peer->epoch.open);
    peer->epoch.nested -= is_nested;
    if (releases) {
        OSC_RDMA_POKE(&peer->epoch.open, false);
    }
    osc_rdma_thread_unlock(&window->lock);

    if (releases) {
        osc_rdma_start_release(peer);
        osc_rdma_finish_release(window, peer);
    } else if (is_nested) {
        osc_rdma_peer_flush(peer, OSC_RDMA_REMOTE);
        osc_rdma_full_fence();
    } else {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                               "target %d is not locked by MPI_Win_lock", call->rank);
    }
    leave(window, peer, releases);
    return osc_rdma_completed(window, call->name);
}

void osc_rdma_release_locks(osc_rdma_window_t *window)
{
    if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK_ALL)) {
        osc_rdma_release_all(window);
    }
    for (osc_rdma_peer_t *peer = NULL;
         osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK)
         && NULL != (peer = osc_rdma_peer_after(&window->context, peer));) {
        if (OSC_RDMA_UNLOCKED != peer->epoch.mode) {
            osc_rdma_start_release(peer);
            osc_rdma_finish_release(window, peer);
            peer->epoch.mode = OSC_RDMA_UNLOCKED;
        }
    }
}
