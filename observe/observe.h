/* SPDX-License-Identifier: BSD-3-Clause */
/* The hooks of all that watches a window: its counters, the reports, the race checker, the hang
 * report and the trace. An observed window takes no fast path, so every call comes by here with its
 * arguments. The hang report alone needs no observed window. */
#ifndef OSC_RDMA_OBSERVE_OBSERVE_H
#define OSC_RDMA_OBSERVE_OBSERVE_H

#include "sync/sync.h"
#include "window/access.h"
#include "window/window.h"

/* In the life of the process, in this order. The third is the start of MPI_Finalize. */
void osc_rdma_observe_announce(void);
void osc_rdma_observe_init(void);
void osc_rdma_observe_end_of_world(void);
void osc_rdma_observe_finalize(void);

/* From now on. */
void osc_rdma_observe(osc_rdma_window_t *window);

/* Calls osc_rdma_negotiate(). */
bool osc_rdma_observe_negotiation(osc_rdma_window_t *window,
                                  const osc_rdma_window_request_t *request);

/* These are collective, unless Open MPI is tearing down. Between the last two, the ranks meet. */
void osc_rdma_observe_creation(osc_rdma_window_t *window, ompi_communicator_t *comm);
void osc_rdma_observe_before_free(osc_rdma_window_t *window);
void osc_rdma_observe_free(osc_rdma_window_t *window);

void osc_rdma_observe_attach(osc_rdma_window_t *window, osc_rdma_extent_t region);
void osc_rdma_observe_detach(osc_rdma_window_t *window, uint64_t base);

/* The first comes before a communication call's checks. The second starts one that has passed. */
void osc_rdma_observe_entry(void);
int osc_rdma_observe_access(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                            osc_rdma_checked_t *checked);

/* Makes the call. */
int osc_rdma_observe_sync(osc_rdma_window_t *window, osc_rdma_sync_fn_t *function,
                          const osc_rdma_sync_call_t *call);

/* counters.c */
extern const char *const osc_rdma_kind_names[OSC_RDMA_KINDS];
void osc_rdma_counters_register(void);

#endif
