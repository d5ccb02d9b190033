/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/observe.h"

#include "compat/runtime.h"

void osc_rdma_observe(osc_rdma_window_t *window)
{
    window->observed = window->context.counting = true;
    window->plain = false;
}

void osc_rdma_observe_creation(osc_rdma_window_t *window, ompi_communicator_t *comm)
{
    if (0 == (window->context.hints & OSC_RDMA_NO_REPORT)
        && OMPI_SUCCESS == ompi_comm_dup(comm, &window->report_comm)) {
        osc_rdma_observe(window);
    }
}

void osc_rdma_observe_free(osc_rdma_window_t *window)
{
    if (NULL != window->report_comm && !osc_rdma_ompi_is_tearing_down()) {
        /* A rank that waits for one of these would not come to the report. */
        osc_rdma_release_locks(window);
        osc_rdma_report(window);
        (void) ompi_comm_free(&window->report_comm);
    }
}

void osc_rdma_observe_access(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                             const osc_rdma_access_t *access)
{
    const osc_rdma_element_t *element = access->reduction.element;
    osc_rdma_thread_add(&window->counters.operations[call->kind], 1);
    osc_rdma_thread_add(&window->counters.bytes[call->kind], (int64_t) access->bytes);
    osc_rdma_thread_add(&window->counters.array_accumulates,
                        NULL != element && access->bytes > element->size);
}

static osc_rdma_timer_t timer_of(osc_rdma_sync_kind_t kind)
{
    if (kind <= OSC_RDMA_WIN_LOCK_ALL) {
        return OSC_RDMA_LOCKING;
    }
    return kind <= OSC_RDMA_WIN_FLUSH_LOCAL_ALL ? OSC_RDMA_FLUSHING : OSC_RDMA_SYNCHRONIZING;
}

int osc_rdma_observe_sync(osc_rdma_window_t *window, osc_rdma_sync_fn_t *function,
                          const osc_rdma_sync_call_t *call)
{
    const uint64_t began = osc_rdma_nanoseconds();
    const int status = function(window, call);
    if (call->kind <= OSC_RDMA_WIN_WAIT) {
        osc_rdma_thread_add(&window->counters.nanoseconds[timer_of(call->kind)],
                            (int64_t) (osc_rdma_nanoseconds() - began));
    }
    return status;
}
