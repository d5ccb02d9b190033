/* SPDX-License-Identifier: BSD-3-Clause */
/* What each synchronization call does, behind the fast paths of osc_rdma_sync.c. */
#ifndef OSC_RDMA_SYNC_SYNC_H
#define OSC_RDMA_SYNC_SYNC_H

#include "osc_rdma.h"

typedef int osc_rdma_sync_fn_t(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call);

osc_rdma_sync_fn_t osc_rdma_fence;
osc_rdma_sync_fn_t osc_rdma_start, osc_rdma_complete, osc_rdma_post, osc_rdma_end_exposure;
osc_rdma_sync_fn_t osc_rdma_lock, osc_rdma_unlock, osc_rdma_lock_all, osc_rdma_unlock_all;
osc_rdma_sync_fn_t osc_rdma_flush, osc_rdma_flush_all;

/* Moves the epochs on if they allow it. */
OSC_RDMA_INLINE bool osc_rdma_try_event(osc_rdma_window_t *window, osc_rdma_epoch_event_t event)
{
    osc_rdma_thread_lock(&window->lock);
    const bool allowed = osc_rdma_epoch_allows(&window->epochs, event);
    if (OPAL_LIKELY(allowed)) {
        osc_rdma_epoch_move(&window->epochs, event);
    }
    osc_rdma_thread_unlock(&window->lock);
    return allowed;
}

/* Ends an active target epoch in one of those states, if leniency forgives that it is open. */
OSC_RDMA_COLD void osc_rdma_try_lapse(osc_rdma_window_t *window, unsigned states, const char *call);

/* The peer of that rank, or NULL and an error. */
osc_rdma_peer_t *osc_rdma_target_of(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call,
                                    int *status);

/* For what loads and stores have done. After a remote flush no load may pass our stores. */
OSC_RDMA_INLINE void osc_rdma_fence_for_flush(bool remotely)
{
    if (remotely) {
        osc_rdma_full_fence();
    } else {
        osc_rdma_light_fence();
    }
}

/* A flush of a peer that is known to be locked, or of all if it is NULL. */
void osc_rdma_flush_endpoints(osc_rdma_window_t *window, const osc_rdma_peer_t *peer,
                              bool remotely);

/* Waits for all ranks. They have flushed, so everything has then arrived. */
void osc_rdma_flush_and_meet(osc_rdma_window_t *window, bool may_sleep);

/* For a window that is freed, perhaps inside an epoch. */
void osc_rdma_release_locks(osc_rdma_window_t *window);
void osc_rdma_release_all(osc_rdma_window_t *window);
void osc_rdma_forget_deferred_lock(const osc_rdma_window_t *window);
void osc_rdma_group_free(osc_rdma_group_t *group);

#endif
