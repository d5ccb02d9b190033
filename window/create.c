/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and frees a window of any flavor. */
#include "compat/accelerator.h"
#include "compat/memory_checker.h"
#include "compat/runtime.h"
#include "observe/observe.h"
#include "sync/sync.h"
#include "window/window.h"

#include <stdio.h>

void osc_rdma_windows_drain(void)
{
    osc_rdma_note_call("MPI_Finalize");
    for (osc_rdma_context_t *context = NULL;
         NULL != (context = osc_rdma_world_context_after(context));) {
        osc_rdma_context_flush(context, OSC_RDMA_REMOTE);
        osc_rdma_wait_for_background(context);
    }
    osc_rdma_observe_end_of_world();
}

/* Open MPI frees what the program has left when other ranks no longer answer. */
static int free_window(ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_context_t *context = &window->context;
    osc_rdma_note_call("MPI_Win_free");
    osc_rdma_observe_before_free(window);
    if (!osc_rdma_ompi_is_tearing_down()) {
        osc_rdma_release_locks(window);
        osc_rdma_flush_and_meet(window, false);
    }
    osc_rdma_observe_free(window);
    osc_rdma_forget_deferred_lock(window);
    osc_rdma_context_unregister(context);
    for (osc_rdma_iface_t **iface = context->ifaces; NULL != *iface; iface++) {
        if (NULL != (*iface)->transport->stop) {
            (*iface)->transport->stop(*iface);
        }
    }
    osc_rdma_window_dismantle(window);
    osc_rdma_group_free(&window->targets);
    osc_rdma_group_free(&window->origins);
    OBJ_DESTRUCT(&window->lock_waiters);
    free(window);
    win->w_osc_module = NULL;
    return OMPI_SUCCESS;
}

static const ompi_osc_base_module_t entry_points = {
    .osc_win_shared_query = osc_rdma_shared_query,
    .osc_win_attach = osc_rdma_attach,
    .osc_win_detach = osc_rdma_detach,
    .osc_free = free_window,
    .osc_put = osc_rdma_put,
    .osc_get = osc_rdma_get,
    .osc_accumulate = osc_rdma_accumulate,
    .osc_compare_and_swap = osc_rdma_compare_and_swap,
    .osc_fetch_and_op = osc_rdma_fetch_and_op,
    .osc_get_accumulate = osc_rdma_get_accumulate,
    .osc_rput = osc_rdma_rput,
    .osc_rget = osc_rdma_rget,
    .osc_raccumulate = osc_rdma_raccumulate,
    .osc_rget_accumulate = osc_rdma_rget_accumulate,
    .osc_fence = osc_rdma_win_fence,
    .osc_start = osc_rdma_win_start,
    .osc_complete = osc_rdma_win_complete,
    .osc_post = osc_rdma_win_post,
    .osc_wait = osc_rdma_win_wait,
    .osc_test = osc_rdma_win_test,
    .osc_lock = osc_rdma_win_lock,
    .osc_unlock = osc_rdma_win_unlock,
    .osc_lock_all = osc_rdma_win_lock_all,
    .osc_unlock_all = osc_rdma_win_unlock_all,
    .osc_sync = osc_rdma_win_sync,
    .osc_flush = osc_rdma_win_flush,
    .osc_flush_all = osc_rdma_win_flush_all,
    .osc_flush_local = osc_rdma_win_flush_local,
    .osc_flush_local_all = osc_rdma_win_flush_local_all,
};

static void finish_window(osc_rdma_window_t *window, ompi_communicator_t *comm)
{
    osc_rdma_context_t *context = &window->context;
    ompi_win_t *win = window->win;
    char name[MPI_MAX_OBJECT_NAME];
    (void) snprintf(name, sizeof name, "rdma window %u",
                    (uint32_t) osc_rdma_peer_info(context, 0)->id);
    (void) ompi_win_set_name(win, name);

    window->super = entry_points;
    window->epochs.access = OSC_RDMA_IDLE;
    window->all_direct = NULL == context->ifaces[1] && context->self->needs_no_flush;
    window->shares_pointers = MPI_WIN_FLAVOR_SHARED == win->w_flavor;
    window->has_accelerator = osc_rdma_accelerator_present();
    window->plain = !window->has_accelerator;
    osc_rdma_gate_init(&window->gate, context);
    OBJ_CONSTRUCT(&window->lock_waiters, opal_list_t);
    win->w_osc_module = &window->super;
    osc_rdma_info_publish(window);
    if (!context->on_device && NULL != context->base) {
        OSC_RDMA_WRITTEN_ELSEWHERE(context->base, context->bytes);
    }
    osc_rdma_observe_creation(window, comm);
    OSC_RDMA_VERBOSE(10, "\"%s\" has routes %s", name, window->info.routes);
}

static OSC_RDMA_COLD int fail_with_the_others(ompi_win_t *win, osc_rdma_window_request_t *request)
{
    osc_rdma_window_t stand_in = {.win = win, .context.name = win->w_name};
    request->out_of_memory = true;
    (void) osc_rdma_negotiate(&stand_in, request);
    return OMPI_ERR_OUT_OF_RESOURCE;
}

int osc_rdma_window_create(ompi_win_t *win, void **base, size_t size, osc_rdma_unit_t disp_unit,
                           ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    osc_rdma_window_request_t request = {.comm = comm,
                                         .flavor = flavor,
                                         .base = MPI_WIN_FLAVOR_CREATE == flavor ? *base : NULL,
                                         .bytes = size,
                                         .disp_unit = disp_unit};
    osc_rdma_window_t *window = calloc(1, sizeof *window);
    osc_rdma_ompi_watch_for_teardown();
    if (NULL == window) {
        return fail_with_the_others(win, &request);
    }
    window->win = win;
    window->context.name = win->w_name;
    osc_rdma_info_read(window, info, &request);
    if (!osc_rdma_observe_negotiation(window, &request)) {
        free(window);
        return MPI_WIN_FLAVOR_SHARED == flavor ? OMPI_ERR_RMA_SHARED : OMPI_ERR_WIN;
    }
    finish_window(window, comm);
    if (MPI_WIN_FLAVOR_ALLOCATE == flavor || MPI_WIN_FLAVOR_SHARED == flavor) {
        *base = osc_rdma_address_of(window, &window->context.locals[window->context.local_index]);
    }
    *model = MPI_WIN_UNIFIED;
    return OMPI_SUCCESS;
}
