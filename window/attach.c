/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_attach and MPI_Win_detach. */
#include "compat/accelerator.h"
#include "compat/memory_checker.h"
#include "observe/observe.h"
#include "protocol/attached.h"
#include "window/error.h"
#include "window/window.h"

/* For good: from then on any of our memory is asked where it is. */
static void stop_using_loads_and_stores(osc_rdma_context_t *context)
{
    OSC_RDMA_STORE(&context->on_device, true);
    OSC_RDMA_POKE(&context->self->direct_data, false);
    OSC_RDMA_POKE(&context->self->direct_accumulate, false);
}

int osc_rdma_attach(ompi_win_t *win, void *base, size_t size)
{
    static const char call[] = "MPI_Win_attach";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_context_t *context = &window->context;
    if (!context->dynamic) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_FLAVOR, call, "the window is not dynamic");
    }
    if (size > INT64_MAX || (uintptr_t) base + size < size) {
        return osc_rdma_misuse(window, MPI_ERR_SIZE, call, "%td is no size for a region at %p",
                               (ptrdiff_t) size, base);
    }
    const bool on_device = 0 != size && window->has_accelerator && osc_rdma_accelerator_owns(base);
    if (on_device) {
        stop_using_loads_and_stores(context);
    } else if (NULL != base) {
        OSC_RDMA_WRITTEN_ELSEWHERE(base, size);
    }

    osc_rdma_note_call(call);
    switch (osc_rdma_attach_region(context, (osc_rdma_extent_t){(uintptr_t) base, size})) {
    case OSC_RDMA_ATTACHED:
        osc_rdma_observe_attach(window, (osc_rdma_extent_t){(uintptr_t) base, size});
        return OMPI_SUCCESS;
    case OSC_RDMA_ATTACH_OVERLAPS:
        return osc_rdma_misuse(window, MPI_ERR_RMA_ATTACH, call,
                               "the %zu bytes at %p overlap an attached region", size, base);
    case OSC_RDMA_ATTACH_UNREGISTERED:
        return osc_rdma_misuse(
            window, MPI_ERR_RMA_ATTACH, call, "%s cannot register the %zu bytes at %p%s",
            context->network->device, size, base,
            on_device ? " on an accelerator; osc_rdma_paths=direct,copy,message serves them" : "");
    default:
        return osc_rdma_out_of_memory(window, call);
    }
}

int osc_rdma_detach(ompi_win_t *win, const void *base)
{
    static const char call[] = "MPI_Win_detach";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (!window->context.dynamic) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_FLAVOR, call, "the window is not dynamic");
    }
    osc_rdma_note_call(call);
    osc_rdma_observe_detach(window, (uintptr_t) base);
    return osc_rdma_detach_region(&window->context, (uintptr_t) base)
               ? OMPI_SUCCESS
               : osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call, "no attached region starts at %p",
                                 base);
}
