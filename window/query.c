/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_shared_query. As of MPI 4.1 it serves every flavor but dynamic, with size zero for memory
 * that is not mapped here. */
#include "compat/runtime.h"
#include "osc_rdma_lock.h"
#include "window/error.h"
#include "window/window.h"

static size_t size_of(const osc_rdma_context_t *context, const osc_rdma_local_peer_t *local)
{
    return osc_rdma_peer_info(context, local->rank)->size;
}

static const osc_rdma_local_peer_t *first_with_memory(const osc_rdma_context_t *context)
{
    for (int i = 0; i < context->local_count; i++) {
        if (context->locals[i].mapped && 0 != size_of(context, &context->locals[i])) {
            return &context->locals[i];
        }
    }
    return NULL;
}

void *osc_rdma_address_of(const osc_rdma_window_t *window, const osc_rdma_local_peer_t *local)
{
    const bool apart = MPI_WIN_FLAVOR_SHARED == window->win->w_flavor
                       && 0 != (window->context.hints & OSC_RDMA_NONCONTIGUOUS);
    return NULL == local || (apart && 0 == size_of(&window->context, local)) ? NULL : local->base;
}

/* From now on the program can reach that rank with no call that would lock it. */
static void share_pointer(osc_rdma_window_t *window, int rank)
{
    OSC_RDMA_POKE(&window->shares_pointers, true);
    if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCKING_ALL)) {
        osc_rdma_note_call("MPI_Win_shared_query");
        osc_rdma_lock_on_demand(window, osc_rdma_essential(osc_rdma_peer(&window->context, rank)));
    }
}

int osc_rdma_shared_query(ompi_win_t *win, int rank, size_t *size, osc_rdma_unit_t *disp_unit,
                          void *base)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    const osc_rdma_context_t *context = &window->context;
    *size = 0;
    if (context->dynamic) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_FLAVOR, "MPI_Win_shared_query",
                               "the window is dynamic");
    }
    const osc_rdma_local_peer_t *local
        = MPI_PROC_NULL == rank ? first_with_memory(context) : osc_rdma_local_peer(context, rank);
    if (MPI_PROC_NULL == rank) {
        rank = NULL != local ? local->rank : 0;
    }
    void *address = osc_rdma_address_of(window, local);
    if (NULL != address) {
        *size = osc_rdma_peer_info(context, rank)->size;
    }
    if (NULL != address && rank != context->rank) {
        share_pointer(window, rank);
    }
    *disp_unit = (osc_rdma_unit_t) osc_rdma_peer_info(context, rank)->disp_unit;
    memcpy(base, &address, sizeof address);
    return OMPI_SUCCESS;
}
