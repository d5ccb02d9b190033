/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_check: the race checker. docs/debugging.md says what it finds.
 *
 * An origin keeps a record of each call until the call is complete, and compares new calls with
 * those. It then mails the record to the target, which compares the records of different origins:
 * those of one epoch in active target synchronization, and otherwise those whose times overlap.
 * Loads and stores are not seen, so stores are inferred from digests of the bytes. */
#ifndef OSC_RDMA_OBSERVE_CHECK_CHECK_H
#define OSC_RDMA_OBSERVE_CHECK_CHECK_H

#include "observe/clock.h"
#include "sync/sync.h"
#include "window/access.h"

typedef struct osc_rdma_checker osc_rdma_checker_t;

/* These are collective, but for the last at teardown. The ranks meet between the last two. */
void osc_rdma_checker_create(osc_rdma_window_t *window, osc_rdma_clock_t clock,
                             ompi_communicator_t *comm);
void osc_rdma_checker_before_free(osc_rdma_checker_t *checker);
void osc_rdma_checker_free(osc_rdma_checker_t *checker);

/* For a window that is still open at MPI_Finalize. */
void osc_rdma_checker_end_of_world(osc_rdma_checker_t *checker);
void osc_rdma_checkers_finalize(void);

void osc_rdma_checker_attach(osc_rdma_checker_t *checker, osc_rdma_extent_t region);
void osc_rdma_checker_detach(osc_rdma_checker_t *checker, uint64_t base);

/* These make the call. */
int osc_rdma_checker_access(osc_rdma_checker_t *checker, const osc_rdma_call_t *call,
                            osc_rdma_checked_t *checked);
int osc_rdma_checker_sync(osc_rdma_checker_t *checker, osc_rdma_sync_fn_t *function,
                          const osc_rdma_sync_call_t *call);

#endif
