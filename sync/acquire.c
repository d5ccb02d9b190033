/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes and releases one peer's lock, and decides whether it may be deferred. */
#include "compat/runtime.h"
#include "osc_rdma_lock.h"
#include "sync/sync.h"
#include "window/lenient.h"

#include <pthread.h>

/* A program with threads gets deferred locks once one thread has taken this many alone. */
enum { LOCKS_BY_ONE_THREAD = 16 };

osc_rdma_peer_t *osc_rdma_deferred_peer;

static uintptr_t deferring_thread;
static bool settling;

uintptr_t osc_rdma_this_thread(void)
{
    return osc_rdma_ompi_has_threads() ? (uintptr_t) pthread_self() : 0;
}

/* Waits for the deferred lock, if it is on `only` or that is NULL. The turn keeps its peer from
 * being freed by a thread that ends its epoch meanwhile. */
static void settle(const osc_rdma_context_t *context, const osc_rdma_peer_t *only)
{
    osc_rdma_take_turn(&settling, osc_rdma_wait(context, "another thread's lock", -1));
    const osc_rdma_peer_t *peer = OSC_RDMA_LOAD(&osc_rdma_deferred_peer);
    if (NULL != peer && (NULL == only || peer == only)) {
        peer->endpoint->ops->await_lock(peer->endpoint);
        OSC_RDMA_STORE(&osc_rdma_deferred_peer, NULL);
    }
    osc_rdma_end_turn(&settling);
}

void osc_rdma_settle_lock(const osc_rdma_window_t *window)
{
    if (OPAL_UNLIKELY(NULL != OSC_RDMA_LOAD(&osc_rdma_deferred_peer))
        && OSC_RDMA_PEEK(&deferring_thread) == osc_rdma_this_thread()) {
        settle(&window->context, NULL);
    }
}

/* Only at teardown can there be one. */
void osc_rdma_forget_deferred_lock(const osc_rdma_window_t *window)
{
    if (osc_rdma_ompi_is_tearing_down() && NULL != osc_rdma_deferred_peer
        && &window->context == osc_rdma_deferred_peer->context) {
        osc_rdma_deferred_peer = NULL;
    }
}

/* Another thread's flush would wait for a deferred lock, whose holder may be waiting for that
 * thread's own. So deferring ends for good when a second thread takes a lock. */
static bool is_only_locker(void)
{
    static uintptr_t first;
    static unsigned locks;
    static bool several;
    const uintptr_t thread = osc_rdma_this_thread();
    uintptr_t known = 0;
    if (0 == thread) {
        return true;
    }
    if (thread != OSC_RDMA_PEEK(&first)
        && !__atomic_compare_exchange_n(&first, &known, thread, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
        OSC_RDMA_POKE(&several, true);
        return false;
    }
    locks += locks < LOCKS_BY_ONE_THREAD;
    return LOCKS_BY_ONE_THREAD == locks && !OSC_RDMA_PEEK(&several);
}

static void on_denied(osc_rdma_peer_t *peer)
{
    osc_rdma_gate_leave(&osc_rdma_window_with(peer->context)->gate, peer->epoch.entry);
    peer->epoch.entry = OSC_RDMA_UNCOUNTED;
}

static void retake(osc_rdma_peer_t *peer)
{
    osc_rdma_window_t *window = osc_rdma_window_with(peer->context);
    peer->epoch.entry
        = osc_rdma_gate_lock(&window->gate, peer, OSC_RDMA_PEEK(&window->exclusive_locks) > 1);
}

/* Loads and stores cannot wait for a lock that travels with the first operation. */
static bool try_deferring(osc_rdma_window_t *window, osc_rdma_peer_t *peer)
{
    static const osc_rdma_deferral_t deferral = {on_denied, retake};
    osc_rdma_endpoint_t *endpoint = peer->endpoint;
    const osc_rdma_lock_mode_t mode = peer->epoch.mode;
    osc_rdma_entry_t entry = OSC_RDMA_UNCOUNTED;
    if (!is_only_locker() || NULL == endpoint->ops->defer_lock || peer->mapped
        || !osc_rdma_may_defer(window, mode) || NULL != OSC_RDMA_LOAD(&osc_rdma_deferred_peer)
        || (OSC_RDMA_EXCLUSIVE == mode && !osc_rdma_gate_try_ahead(&window->gate, &entry))) {
        return false;
    }
    peer->epoch.entry = entry;
    endpoint->ops->defer_lock(endpoint, mode, &deferral);
    OSC_RDMA_POKE(&deferring_thread, osc_rdma_this_thread());
    OSC_RDMA_STORE(&osc_rdma_deferred_peer, peer);
    return true;
}

void osc_rdma_acquire(osc_rdma_window_t *window, osc_rdma_peer_t *peer, bool holds_exclusive)
{
    assert(OSC_RDMA_UNLOCKED != peer->epoch.mode && OSC_RDMA_UNCOUNTED == peer->epoch.entry);
    osc_rdma_settle_lock(window);
    if (try_deferring(window, peer)) {
        return;
    }
    if (OSC_RDMA_SHARED == peer->epoch.mode) {
        peer->endpoint->ops->lock(peer->endpoint, OSC_RDMA_SHARED);
    } else {
        peer->epoch.entry = osc_rdma_gate_lock(&window->gate, peer, holds_exclusive);
        OSC_RDMA_POKE(&peer->epoch.alone, window->context.nic_atomics);
    }
    osc_rdma_light_fence();
}

void osc_rdma_start_release(osc_rdma_peer_t *peer)
{
    OSC_RDMA_POKE(&peer->epoch.alone, false);
    osc_rdma_light_fence();
    if (!peer->epoch.unchecked) {
        peer->endpoint->ops->unlock(peer->endpoint, peer->epoch.mode);
    }
}

void osc_rdma_finish_release(osc_rdma_window_t *window, osc_rdma_peer_t *peer)
{
    osc_rdma_peer_flush(peer, OSC_RDMA_REMOTE);
    if (peer->epoch.unchecked) {
        osc_rdma_full_fence();
    }
    if (peer == OSC_RDMA_LOAD(&osc_rdma_deferred_peer)) {
        settle(&window->context, peer);
    }
    osc_rdma_gate_leave(&window->gate, peer->epoch.entry);
    peer->epoch.entry = OSC_RDMA_UNCOUNTED;
    peer->epoch.unchecked = false;
}
