/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_trace: this rank's calls, epochs and waits, as Trace Events. Without the setting these
 * do nothing, but for the collective. */
#ifndef OSC_RDMA_OBSERVE_TRACE_TRACE_H
#define OSC_RDMA_OBSERVE_TRACE_TRACE_H

#include "observe/clock.h"
#include "window/access.h"

void osc_rdma_trace_init(void);
void osc_rdma_trace_flush(void);
void osc_rdma_trace_finalize(void);

/* Collective. From now on, keeps the time of the communicator's rank 0. */
void osc_rdma_trace_align(osc_rdma_clock_t clock, ompi_communicator_t *comm);

/* This thread begins a call. The second also ends the window's fence epoch. */
void osc_rdma_trace_begin(void);
void osc_rdma_trace_before_free(osc_rdma_window_t *window);

/* One of these ends it. */
void osc_rdma_trace_call(const osc_rdma_window_t *window, const char *name);
void osc_rdma_trace_access(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                           const osc_rdma_checked_t *checked);
void osc_rdma_trace_sync(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call,
                         bool succeeded);

#endif
