/* SPDX-License-Identifier: BSD-3-Clause */
/* A request completes a call only when the program learns of it. A generalized request shows that
 * moment: every wait and test that finds it complete asks for its status. */
#include "compat/runtime.h"
#include "observe/check/finding.h"
#include "observe/check/pace.h"
#include "ompi/request/grequest.h"
#include "window/request.h"

typedef struct osc_rdma_tracker {
    osc_rdma_operation_t *operation; /* NULL once that is complete locally */
    bool is_freed;
    bool has_one_owner; /* of the request and the operation */
} tracker_t;

static void let_go(tracker_t *tracker)
{
    if (__atomic_exchange_n(&tracker->has_one_owner, true, __ATOMIC_ACQ_REL)) {
        free(tracker);
    }
}

static int on_query(void *data, OSC_RDMA_UNUSED MPI_Status *status)
{
    const tracker_t *tracker = data;
    (void) osc_rdma_pace_enter();
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    if (NULL != tracker->operation) {
        osc_rdma_checker_t *checker = tracker->operation->checker;
        const int rank = tracker->operation->target->peer->rank;
        osc_rdma_thread_unlock(&osc_rdma_check_lock);
        osc_rdma_probe_again(checker, rank);
        osc_rdma_thread_lock(&osc_rdma_check_lock);
    }
    if (NULL != tracker->operation) {
        osc_rdma_complete_locally(tracker->operation);
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    osc_rdma_findings_settle();
    osc_rdma_pace_leave(true);
    return MPI_SUCCESS;
}

/* It may come from a transport's callback, and so takes no lock. */
static int on_free(void *data)
{
    tracker_t *tracker = data;
    OSC_RDMA_POKE(&tracker->is_freed, true);
    let_go(tracker);
    return MPI_SUCCESS;
}

static int on_cancel(OSC_RDMA_UNUSED void *data, OSC_RDMA_UNUSED int is_complete)
{
    return MPI_ERR_REQUEST;
}

void osc_rdma_tracker_attach(osc_rdma_operation_t *operation, ompi_request_t **request)
{
    ompi_request_t *own = *request;
    tracker_t *tracker = operation->tracker = osc_rdma_essential(calloc(1, sizeof *tracker));
    tracker->operation = operation;
    if (OMPI_SUCCESS != ompi_grequest_start(on_query, on_free, on_cancel, tracker, request)) {
        osc_rdma_abort("out of memory");
    }
    osc_rdma_request_pass_on(own, *request);
}

void osc_rdma_tracker_detach(osc_rdma_operation_t *operation)
{
    tracker_t *tracker = operation->tracker;
    if (NULL == tracker) {
        return;
    }
    if (OSC_RDMA_PEEK(&tracker->is_freed)) {
        osc_rdma_find(operation->checker,
                      (osc_rdma_finding_t){{osc_rdma_party_of(operation->record)},
                                           "a wait for the request, in place of MPI_Request_free"},
                      "had its request freed before it was complete");
    }
    operation->tracker = NULL;
    tracker->operation = NULL;
    let_go(tracker);
}
