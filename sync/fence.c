/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_fence. */
#include "protocol/signal.h"
#include "sync/sync.h"
#include "window/error.h"
#include "window/lenient.h"

void osc_rdma_flush_and_meet(osc_rdma_window_t *window, bool may_sleep)
{
    osc_rdma_context_flush(&window->context, OSC_RDMA_REMOTE);
    osc_rdma_full_fence();
    /* After the barrier a lock may be taken with MPI_MODE_NOCHECK, or the window be gone. */
    osc_rdma_wait_for_background(&window->context);
    osc_rdma_barrier(&window->context, ++window->barriers, may_sleep);
}

int osc_rdma_fence(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    const bool moved = 0 != (call->assertions & MPI_MODE_NOSUCCEED)
                           ? osc_rdma_try_event(window, OSC_RDMA_ON_LAST_FENCE)
                           : osc_rdma_try_event(window, OSC_RDMA_ON_FENCE);
    if (!moved && !osc_rdma_forgives_epoch(window, call->name)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                               "an epoch of another kind is open");
    }
    osc_rdma_flush_and_meet(window, window->info.blocking_fence);
    return osc_rdma_completed(window, call->name);
}
