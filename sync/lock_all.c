/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_lock_all and MPI_Win_unlock_all: by the gate, or under on_demand rank by rank. */
#include "compat/runtime.h"
#include "osc_rdma_lock.h"
#include "sync/sync.h"
#include "window/error.h"
#include "window/lenient.h"

void osc_rdma_lock_on_demand(osc_rdma_window_t *window, osc_rdma_peer_t *peer)
{
    if (window->gate.in_use || OSC_RDMA_LOAD(&peer->epoch.open)) {
        return;
    }
    osc_rdma_thread_lock(&window->lock);
    const bool first = OSC_RDMA_UNLOCKED == peer->epoch.mode;
    if (first) {
        peer->epoch.mode = OSC_RDMA_SHARED;
        peer->epoch.next = window->locked_on_demand;
        window->locked_on_demand = peer;
    }
    osc_rdma_thread_unlock(&window->lock);

    if (first) {
        osc_rdma_acquire(window, peer, false);
        OSC_RDMA_STORE(&peer->epoch.open, true);
    }
    osc_rdma_wait_t wait = osc_rdma_wait(&window->context, "another thread to lock", peer->rank);
    while (!OSC_RDMA_LOAD(&peer->epoch.open)) {
        osc_rdma_wait_step(&wait);
    }
}

/* Those that the program can reach without an MPI call cannot wait for their first use. */
static void lock_reachable_memory(osc_rdma_window_t *window)
{
    osc_rdma_context_t *context = &window->context;
    for (int i = 0; i < context->local_count; i++) {
        if (i == context->local_index
            || (OSC_RDMA_PEEK(&window->shares_pointers) && context->locals[i].mapped)) {
            osc_rdma_lock_on_demand(
                window, osc_rdma_essential(osc_rdma_peer(context, context->locals[i].rank)));
        }
    }
}

static OSC_RDMA_COLD int begin_irregularly(osc_rdma_window_t *window, const char *call)
{
    if (window->info.no_locks && !osc_rdma_forgives_no_locks(window)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "the window has no_locks set");
    }
    osc_rdma_try_lapse(window, OSC_RDMA_FENCE | OSC_RDMA_START, call);
    return osc_rdma_try_event(window, OSC_RDMA_ON_LOCK_ALL)
               ? OMPI_SUCCESS
               : osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "%s",
                                 osc_rdma_epoch_is(&window->epochs, OSC_RDMA_PASSIVE)
                                     ? "this rank already holds a lock"
                                     : "an active target epoch is open");
}

int osc_rdma_lock_all(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    if (OPAL_UNLIKELY(window->info.no_locks || !osc_rdma_try_event(window, OSC_RDMA_ON_LOCK_ALL))) {
        const int status = begin_irregularly(window, call->name);
        if (OMPI_SUCCESS != status) {
            return status;
        }
    }
    window->lock_all_unchecked = 0 != (call->assertions & MPI_MODE_NOCHECK);
    if (!window->lock_all_unchecked) {
        osc_rdma_settle_lock(window);
        if (!window->gate.in_use) {
            lock_reachable_memory(window);
            return OMPI_SUCCESS;
        }
        osc_rdma_gate_lock_all(&window->gate);
        osc_rdma_light_fence();
    }
    /* In this state no other thread's call moves the access epoch. */
    osc_rdma_epoch_move(&window->epochs, OSC_RDMA_ON_ALL_LOCKED);
    return OMPI_SUCCESS;
}

static OSC_RDMA_OUT_OF_LINE void release_on_demand(osc_rdma_window_t *window)
{
    for (osc_rdma_peer_t *peer = window->locked_on_demand; NULL != peer; peer = peer->epoch.next) {
        osc_rdma_start_release(peer);
    }
    for (osc_rdma_peer_t *peer = window->locked_on_demand; NULL != peer; peer = peer->epoch.next) {
        osc_rdma_finish_release(window, peer);
        OSC_RDMA_POKE(&peer->epoch.open, false);
        peer->epoch.mode = OSC_RDMA_UNLOCKED;
    }
    window->locked_on_demand = NULL;
}

void osc_rdma_release_all(osc_rdma_window_t *window)
{
    const bool passed_gate = window->gate.in_use && !window->lock_all_unchecked;
    if (NULL != window->locked_on_demand) {
        release_on_demand(window);
    }
    if (!window->all_direct) {
        osc_rdma_context_flush(&window->context, OSC_RDMA_REMOTE);
    }
    /* Leaving a gate in shared memory is a fence itself. */
    if (!passed_gate || !window->all_direct) {
        osc_rdma_full_fence();
    }
    if (passed_gate) {
        osc_rdma_gate_unlock_all(&window->gate);
    }
    osc_rdma_epoch_move(&window->epochs, OSC_RDMA_ON_UNLOCK_ALL);
}

int osc_rdma_unlock_all(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    if (!osc_rdma_epoch_allows(&window->epochs, OSC_RDMA_ON_UNLOCK_ALL)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                               "there was no MPI_Win_lock_all");
    }
    if (0 != window->locks) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                               "a lock from MPI_Win_lock is still held");
    }
    osc_rdma_release_all(window);
    return osc_rdma_completed(window, call->name);
}
