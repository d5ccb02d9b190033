/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells the user what was wrong. An error class alone does not say which rank, range or epoch. */
#ifndef OSC_RDMA_WINDOW_ERROR_H
#define OSC_RDMA_WINDOW_ERROR_H

#include "osc_rdma.h"

/* Each prints the cause if the error is going to be fatal, and returns its class. */
OSC_RDMA_PRINTF(4, 5)
OSC_RDMA_COLD int osc_rdma_misuse(const osc_rdma_window_t *window, int error_class,
                                  const char *call, const char *format, ...);
OSC_RDMA_COLD int osc_rdma_out_of_memory(const osc_rdma_window_t *window, const char *call);
OSC_RDMA_COLD int osc_rdma_failed(const osc_rdma_window_t *window, int status, const char *call,
                                  int rank);
OSC_RDMA_COLD int osc_rdma_take_late_error(osc_rdma_window_t *window, const char *call);

/* How a call that completes operations ends. */
OSC_RDMA_INLINE int osc_rdma_completed(osc_rdma_window_t *window, const char *call)
{
    osc_rdma_tick(window);
    return OPAL_LIKELY(OMPI_SUCCESS == OSC_RDMA_LOAD(&window->context.late_error))
               ? OMPI_SUCCESS
               : osc_rdma_take_late_error(window, call);
}

#endif
