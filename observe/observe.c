/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/observe.h"

#include "compat/runtime.h"
#include "observe/check/check.h"
#include "observe/process.h"
#include "observe/report/report.h"
#include "observe/stall/stall.h"
#include "observe/trace/trace.h"
#include "observe/windows.h"
#include "window/lenient.h"

void osc_rdma_observe_announce(void)
{
    osc_rdma_process_publish();
}

void osc_rdma_observe_init(void)
{
    osc_rdma_windows_init();
    if (osc_rdma_ompi_is_starting()) {
        osc_rdma_stall_init();
        osc_rdma_trace_init();
    }
}

void osc_rdma_observe_end_of_world(void)
{
    osc_rdma_stall_end_of_world();
    for (osc_rdma_context_t *context = NULL;
         NULL != (context = osc_rdma_world_context_after(context));) {
        if (NULL != osc_rdma_window_with(context)->observers.checker) {
            osc_rdma_checker_end_of_world(osc_rdma_window_with(context)->observers.checker);
        }
    }
    osc_rdma_trace_flush();
    osc_rdma_report_job();
}

void osc_rdma_observe_finalize(void)
{
    osc_rdma_stall_finalize();
    osc_rdma_checkers_finalize();
    osc_rdma_report_job();
    osc_rdma_trace_finalize();
}

void osc_rdma_observe(osc_rdma_window_t *window)
{
    window->observed = window->context.counting = true;
    window->plain = false;
}

static const char *creating_call(int flavor)
{
    switch (flavor) {
    case MPI_WIN_FLAVOR_CREATE:
        return "MPI_Win_create";
    case MPI_WIN_FLAVOR_ALLOCATE:
        return "MPI_Win_allocate";
    case MPI_WIN_FLAVOR_DYNAMIC:
        return "MPI_Win_create_dynamic";
    default:
        return "MPI_Win_allocate_shared";
    }
}

/* Its collectives are Open MPI's, so one wait stands for them all. */
bool osc_rdma_observe_negotiation(osc_rdma_window_t *window,
                                  const osc_rdma_window_request_t *request)
{
    osc_rdma_wait_t wait = osc_rdma_wait(&window->context, "the same call by", -1);
    wait.awaits = OSC_RDMA_AWAITS_EVERYONE;
    wait.steps = OSC_RDMA_STEPS_OF_A_LONG_WAIT;
    osc_rdma_note_call(creating_call(request->flavor));
    osc_rdma_trace_begin();
    osc_rdma_current_wait = &wait;
    const bool made = osc_rdma_negotiate(window, request);
    osc_rdma_current_wait = NULL;
    return made;
}

void osc_rdma_observe_creation(osc_rdma_window_t *window, ompi_communicator_t *comm)
{
    osc_rdma_observers_t *observers = &window->observers;
    const bool checks = 0 == (window->context.hints & OSC_RDMA_NO_CHECK);
    const bool traces = 0 == (window->context.hints & OSC_RDMA_NO_TRACE);
    const osc_rdma_clock_t clock
        = checks || traces ? osc_rdma_clock_measure(comm) : (osc_rdma_clock_t){0};
    if (0 == (window->context.hints & OSC_RDMA_NO_REPORT)
        && OMPI_SUCCESS != ompi_comm_dup(comm, &observers->report_comm)) {
        observers->report_comm = NULL;
    }
    if (traces) {
        osc_rdma_trace_align(clock, comm);
    }
    if (checks) {
        osc_rdma_checker_create(window, clock, comm);
    }
    if (checks || traces || NULL != observers->report_comm
        || osc_rdma_is_set(osc_rdma_settings.report_file)) {
        osc_rdma_observe(window);
    }
    osc_rdma_windows_add(window);
    osc_rdma_trace_call(window, creating_call(window->win->w_flavor));
}

void osc_rdma_observe_before_free(osc_rdma_window_t *window)
{
    osc_rdma_trace_before_free(window);
    if (NULL != window->observers.checker && !osc_rdma_ompi_is_tearing_down()) {
        osc_rdma_checker_before_free(window->observers.checker);
    }
}

void osc_rdma_observe_free(osc_rdma_window_t *window)
{
    const bool is_left_over = osc_rdma_ompi_is_tearing_down();
    osc_rdma_windows_remove(window);
    if (NULL != window->observers.checker) {
        osc_rdma_checker_free(window->observers.checker);
    }
    if (NULL != window->observers.report_comm && !is_left_over) {
        osc_rdma_report_window(window);
        (void) ompi_comm_free(&window->observers.report_comm);
    }
    osc_rdma_report_add(window, is_left_over);
    if (!is_left_over) {
        osc_rdma_trace_call(window, "MPI_Win_free");
        osc_rdma_trace_flush();
    }
}

void osc_rdma_observe_attach(osc_rdma_window_t *window, osc_rdma_extent_t region)
{
    if (NULL != window->observers.checker) {
        osc_rdma_checker_attach(window->observers.checker, region);
    }
}

void osc_rdma_observe_detach(osc_rdma_window_t *window, uint64_t base)
{
    if (NULL != window->observers.checker) {
        osc_rdma_checker_detach(window->observers.checker, base);
    }
}

void osc_rdma_observe_entry(void)
{
    osc_rdma_forgiven = NULL;
    osc_rdma_trace_begin();
}

static void count_access(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                         const osc_rdma_access_t *access)
{
    const osc_rdma_element_t *element = access->reduction.element;
    osc_rdma_thread_add(&window->counters.operations[call->kind], 1);
    osc_rdma_thread_add(&window->counters.bytes[call->kind], (int64_t) access->bytes);
    osc_rdma_thread_add(&window->counters.array_accumulates,
                        NULL != element && access->bytes > element->size);
}

static void count_time(osc_rdma_window_t *window, osc_rdma_timer_t timer, uint64_t began)
{
    osc_rdma_thread_add(&window->counters.nanoseconds[timer],
                        (int64_t) (osc_rdma_nanoseconds() - began));
}

int osc_rdma_observe_access(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                            osc_rdma_checked_t *checked)
{
    const bool flushes = osc_rdma_awaits_result(window, call->kind);
    const uint64_t began = flushes ? osc_rdma_nanoseconds() : 0;
    int status = OMPI_SUCCESS;
    count_access(window, call, &checked->access);
    if (NULL != window->observers.checker) {
        status = osc_rdma_checker_access(window->observers.checker, call, checked);
    } else if (0 != checked->target_bytes) {
        status = osc_rdma_start_access(window, call, checked);
    }
    if (flushes) {
        count_time(window, OSC_RDMA_FLUSHING, began);
    }
    osc_rdma_trace_access(window, call, checked);
    return status;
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
    osc_rdma_observe_entry();
    const uint64_t began = osc_rdma_nanoseconds();
    const int status = NULL != window->observers.checker
                           ? osc_rdma_checker_sync(window->observers.checker, function, call)
                           : function(window, call);
    if (call->kind <= OSC_RDMA_WIN_WAIT) {
        count_time(window, timer_of(call->kind), began);
    }
    osc_rdma_trace_sync(window, call, OMPI_SUCCESS == status);
    return status;
}
