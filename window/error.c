/* SPDX-License-Identifier: BSD-3-Clause */
#include "window/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "compat/runtime.h"

static const char *epoch_name(const osc_rdma_window_t *window)
{
    switch (OSC_RDMA_LOAD(&window->epochs.access)) {
    case OSC_RDMA_IDLE:
        return "none";
    case OSC_RDMA_FENCED:
    case OSC_RDMA_FENCE:
        return "fence";
    case OSC_RDMA_START:
        return "MPI_Win_start";
    case OSC_RDMA_LOCK:
        return "MPI_Win_lock";
    default:
        return "MPI_Win_lock_all";
    }
}

int osc_rdma_misuse(const osc_rdma_window_t *window, int error_class, const char *call,
                    const char *format, ...)
{
    enum { VERBOSITY = 1 };
    if (!osc_rdma_ompi_errors_are_fatal(window->win)
        && opal_output_get_verbosity(ompi_osc_base_framework.framework_output) < VERBOSITY) {
        return error_class;
    }
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    (void) fprintf(stderr, "osc/rdma: %s on rank %d of \"%s\": %s (access epoch: %s%s)\n", call,
                   window->context.rank, window->win->w_name, cause, epoch_name(window),
                   OSC_RDMA_PEEK(&window->epochs.exposed) ? "; posted" : "");
    return error_class;
}

int osc_rdma_out_of_memory(const osc_rdma_window_t *window, const char *call)
{
    return osc_rdma_misuse(window, MPI_ERR_NO_MEM, call, "out of memory");
}

int osc_rdma_failed(const osc_rdma_window_t *window, int status, const char *call, int rank)
{
    switch (status) {
    case OMPI_ERR_OUT_OF_RESOURCE:
        return osc_rdma_out_of_memory(window, call);
    case OMPI_ERR_RMA_RANGE:
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call,
                               "an access named bytes that target %d has detached", rank);
    case OMPI_ERR_BUFFER:
        return osc_rdma_misuse(window, MPI_ERR_BUFFER, call,
                               "a buffer, or the window of target %d, is not valid memory", rank);
    default:
        return osc_rdma_misuse(window, MPI_ERR_OTHER, call,
                               "an access to target %d failed (error %d)", rank, status);
    }
}

int osc_rdma_take_late_error(osc_rdma_window_t *window, const char *call)
{
    const int status
        = __atomic_exchange_n(&window->context.late_error, OMPI_SUCCESS, __ATOMIC_ACQ_REL);
    return OMPI_SUCCESS == status
               ? status
               : osc_rdma_failed(window, status, call, OSC_RDMA_LOAD(&window->context.late_rank));
}
