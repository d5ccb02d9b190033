/* SPDX-License-Identifier: BSD-3-Clause */
/* The four flushes. */
#include "osc_rdma_lock.h"
#include "sync/sync.h"
#include "window/error.h"
#include "window/lenient.h"

void osc_rdma_flush_endpoints(osc_rdma_window_t *window, const osc_rdma_peer_t *peer, bool remotely)
{
    const osc_rdma_scope_t scope = remotely ? OSC_RDMA_REMOTE : osc_rdma_local_scope(window);
    if (NULL == peer || osc_rdma_flush_reaches_all(window)) {
        osc_rdma_context_flush(&window->context, scope);
    } else {
        osc_rdma_peer_flush(peer, scope);
    }
    const bool may_have_stored = NULL == peer || peer->mapped || window->context.dynamic;
    osc_rdma_fence_for_flush(remotely && may_have_stored);
}

int osc_rdma_flush(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    const bool remotely = OSC_RDMA_WIN_FLUSH == call->kind;
    int status = OMPI_SUCCESS;
    osc_rdma_peer_t *peer
        = MPI_PROC_NULL != call->rank ? osc_rdma_target_of(window, call, &status) : NULL;
    if (NULL == peer) {
        return status;
    }
    if (!osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK_ALL)
        && !(osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK) && OSC_RDMA_LOAD(&peer->epoch.open))
        && !osc_rdma_forgives_epoch(window, call->name)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name, "target %d is not locked",
                               call->rank);
    }
    if (remotely && osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCKING_ALL)) {
        osc_rdma_lock_on_demand(window, peer);
    }
    osc_rdma_flush_endpoints(window, peer, remotely);
    return osc_rdma_completed(window, call->name);
}

int osc_rdma_flush_all(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    if (!osc_rdma_epoch_is(&window->epochs, OSC_RDMA_PASSIVE)
        && !osc_rdma_forgives_epoch(window, call->name)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name, "no target is locked");
    }
    osc_rdma_flush_endpoints(window, NULL, OSC_RDMA_WIN_FLUSH_ALL == call->kind);
    return osc_rdma_completed(window, call->name);
}
