/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_attach and MPI_Win_detach. */
#include "compat/accelerator.h"
#include "osc_rdma.h"
#include "path/dynamic.h"
#include "path/nic.h"

static bool serves_accelerator_memory(const osc_rdma_domain_t *domain)
{
    return NULL != domain->nic && osc_rdma_nic_reaches_accelerator(domain->nic);
}

int osc_rdma_attach(ompi_win_t *win, void *base, size_t size)
{
    static const char call[] = "MPI_Win_attach";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (!window->domain.dynamic) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_FLAVOR, call, "the window is not dynamic");
    }
    if (size > INT64_MAX || (uintptr_t) base + size < size) {
        return osc_rdma_misuse(window, MPI_ERR_SIZE, call, "%td is no size for a region at %p",
                               (ptrdiff_t) size, base);
    }
    if (0 != size && window->has_accelerator && osc_rdma_accelerator_owns(base)
        && !serves_accelerator_memory(&window->domain)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_ATTACH, call,
                               "window memory on an accelerator needs a BTL with accelerator RDMA");
    }

    (void) osc_rdma_enter(window, call);
    switch (osc_rdma_dynamic_attach(&window->domain, (osc_rdma_extent_t){(uintptr_t) base, size})) {
    case OSC_RDMA_ATTACHED:
        return OMPI_SUCCESS;
    case OSC_RDMA_ATTACH_OVERLAPS:
        return osc_rdma_misuse(window, MPI_ERR_RMA_ATTACH, call,
                               "the %zu bytes at %p overlap an attached region", size, base);
    case OSC_RDMA_ATTACH_UNREGISTERED:
        return osc_rdma_misuse(window, MPI_ERR_RMA_ATTACH, call,
                               "btl/%s cannot register the %zu bytes at %p",
                               osc_rdma_domain_btl(&window->domain), size, base);
    default:
        return osc_rdma_out_of_memory(window, call);
    }
}

int osc_rdma_detach(ompi_win_t *win, const void *base)
{
    static const char call[] = "MPI_Win_detach";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (!window->domain.dynamic) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_FLAVOR, call, "the window is not dynamic");
    }
    (void) osc_rdma_enter(window, call);
    if (OMPI_SUCCESS != osc_rdma_dynamic_detach(&window->domain, (uintptr_t) base)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call, "no attached region starts at %p",
                               base);
    }
    return OMPI_SUCCESS;
}
