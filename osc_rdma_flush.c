/* SPDX-License-Identifier: BSD-3-Clause */
/* The four flushes, and MPI_Win_sync. */
#include "osc_rdma.h"

static OSC_RDMA_OUT_OF_LINE int flush_generally(osc_rdma_window_t *window, int rank,
                                                osc_rdma_flush_t reach, const char *call)
{
    if (MPI_PROC_NULL == rank) {
        return OMPI_SUCCESS;
    }
    if (ompi_win_peer_invalid(window->win, rank)) {
        return osc_rdma_misuse(window, MPI_ERR_RANK, call, "there is no target %d", rank);
    }
    osc_rdma_peer_t *peer = osc_rdma_peer(&window->domain, rank);
    if (NULL == peer) {
        return osc_rdma_out_of_memory(window, call);
    }
    const osc_rdma_epoch_t epoch = OSC_RDMA_LOAD(&window->epoch);
    if (OSC_RDMA_LOCK_ALL_EPOCH != epoch
        && !(OSC_RDMA_LOCK_EPOCH == epoch && OSC_RDMA_LOAD(&peer->epoch.open))) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "target %d is not locked", rank);
    }

    const uint64_t began = osc_rdma_enter(window, call);
    if (OSC_RDMA_LOCK_ALL_EPOCH == epoch && OSC_RDMA_REMOTELY == reach) {
        osc_rdma_lock_on_demand(window, peer);
    }
    peer->path->flush(peer, reach);
    osc_rdma_memory_barrier();
    osc_rdma_leave(window, OSC_RDMA_FLUSHING, began);
    osc_rdma_tick(window);
    return osc_rdma_completed(window, call);
}

OSC_RDMA_INLINE int flush_one(const ompi_win_t *win, int rank, osc_rdma_flush_t reach,
                              const char *call)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_peer_t *peer = (unsigned) rank < (unsigned) window->domain.size
                                ? osc_rdma_peer_known(&window->domain, rank)
                                : NULL;
    if (OPAL_UNLIKELY(
            NULL == peer || window->observed || OSC_RDMA_LOAD(&window->epoch) < OSC_RDMA_LOCK_EPOCH
            || !(OSC_RDMA_LOAD(&window->open_to_all) || OSC_RDMA_LOAD(&peer->epoch.open)))) {
        return flush_generally(window, rank, reach, call);
    }
    if (!peer->direct_updates) {
        peer->path->flush(peer, reach);
    }
    /* A later load must not pass our stores. */
    if (OSC_RDMA_REMOTELY == reach && peer->direct_data) {
        osc_rdma_memory_barrier();
    }
    osc_rdma_tick(window);
    return osc_rdma_completed(window, call);
}

static int flush_everyone(const ompi_win_t *win, osc_rdma_flush_t reach, const char *call)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (OSC_RDMA_LOAD(&window->epoch) < OSC_RDMA_LOCK_EPOCH) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "no target is locked");
    }
    const uint64_t began = osc_rdma_enter(window, call);
    osc_rdma_domain_flush(&window->domain, reach);
    osc_rdma_memory_barrier();
    osc_rdma_leave(window, OSC_RDMA_FLUSHING, began);
    osc_rdma_tick(window);
    return osc_rdma_completed(window, call);
}

int osc_rdma_flush(int rank, ompi_win_t *win)
{
    return flush_one(win, rank, OSC_RDMA_REMOTELY, "MPI_Win_flush");
}

int osc_rdma_flush_local(int rank, ompi_win_t *win)
{
    return flush_one(win, rank, OSC_RDMA_LOCALLY, "MPI_Win_flush_local");
}

int osc_rdma_flush_all(ompi_win_t *win)
{
    return flush_everyone(win, OSC_RDMA_REMOTELY, "MPI_Win_flush_all");
}

int osc_rdma_flush_local_all(ompi_win_t *win)
{
    return flush_everyone(win, OSC_RDMA_LOCALLY, "MPI_Win_flush_local_all");
}

int osc_rdma_sync(ompi_win_t *win)
{
    osc_rdma_tick(osc_rdma_window_of(win));
    osc_rdma_memory_barrier();
    return OMPI_SUCCESS;
}
