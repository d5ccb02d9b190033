/* SPDX-License-Identifier: BSD-3-Clause */
/* What watches a window without changing what it does. An observed window takes no fast path, so
 * every call comes by here with its arguments. */
#ifndef OSC_RDMA_OBSERVE_OBSERVE_H
#define OSC_RDMA_OBSERVE_OBSERVE_H

#include "sync/sync.h"

/* From now on. */
void osc_rdma_observe(osc_rdma_window_t *window);

/* These two are collective, unless Open MPI is tearing down. */
void osc_rdma_observe_creation(osc_rdma_window_t *window, ompi_communicator_t *comm);
void osc_rdma_observe_free(osc_rdma_window_t *window);

/* A call that has passed its checks, and is about to start. */
void osc_rdma_observe_access(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                             const osc_rdma_access_t *access);

/* Makes the call. */
int osc_rdma_observe_sync(osc_rdma_window_t *window, osc_rdma_sync_fn_t *function,
                          const osc_rdma_sync_call_t *call);

/* counters.c */
extern const char *const osc_rdma_kind_names[OSC_RDMA_KINDS];
void osc_rdma_counters_register(void);

/* report.c. Collective. */
void osc_rdma_report(const osc_rdma_window_t *window);

#endif
