/* SPDX-License-Identifier: BSD-3-Clause */
/* A synchronization call on a checked window. Operations are completed first: once the call itself
 * has let other ranks go on, it would be too late to look at their buffers. */
#include "observe/check/finding.h"
#include "observe/check/mail.h"
#include "observe/check/pace.h"
#include "window/lenient.h"

bool osc_rdma_report_forgiven(osc_rdma_checker_t *checker, const char *call)
{
    const osc_rdma_forgiven_t *forgiven = osc_rdma_forgiven;
    if (NULL == forgiven) {
        return false;
    }
    const osc_rdma_party_t party = {osc_rdma_site_here(call), checker->window->context.rank};
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    osc_rdma_find(checker, (osc_rdma_finding_t){{party}, forgiven->missing},
                  "%s, which only osc_rdma_lenient lets pass", forgiven->misuse);
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    osc_rdma_findings_settle();
    return true;
}

static void complete_first(osc_rdma_checker_t *checker, const osc_rdma_sync_call_t *call)
{
    switch (call->kind) {
    case OSC_RDMA_WIN_UNLOCK:
    case OSC_RDMA_WIN_FLUSH:
    case OSC_RDMA_WIN_FLUSH_LOCAL:
        if (call->rank >= 0 && call->rank < checker->window->context.size) {
            osc_rdma_complete_operations(checker, call->rank,
                                         OSC_RDMA_WIN_FLUSH_LOCAL != call->kind);
        }
        break;
    case OSC_RDMA_WIN_UNLOCK_ALL:
    case OSC_RDMA_WIN_FLUSH_ALL:
    case OSC_RDMA_WIN_FLUSH_LOCAL_ALL:
        osc_rdma_complete_operations(checker, OSC_RDMA_ALL_TARGETS,
                                     OSC_RDMA_WIN_FLUSH_LOCAL_ALL != call->kind);
        break;
    case OSC_RDMA_WIN_FENCE:
    case OSC_RDMA_WIN_COMPLETE:
        osc_rdma_complete_operations(checker, OSC_RDMA_ALL_TARGETS, true);
        osc_rdma_mail_settle(checker);
        break;
    default:
        break;
    }
}

/* Returns how long to pause before the program goes on. */
static uint64_t begin_exposure(osc_rdma_checker_t *checker, const osc_rdma_sync_call_t *call)
{
    const uint64_t pause = checker->window->context.size > 1
                               ? osc_rdma_effort_for(osc_rdma_site_here(call->name)).pause
                               : 0;
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    const bool has_copied = 0 != pause && osc_rdma_stores_copy_window(checker);
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    return has_copied ? pause : 0;
}

/* By the end of the pause the origins have left their own calls, and hear nothing more in them. */
static void pause_exposed(osc_rdma_checker_t *checker, uint64_t pause)
{
    osc_rdma_sleep(pause);
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    checker->exposed = osc_rdma_at_earliest(checker, osc_rdma_nanoseconds());
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    osc_rdma_pace_leave(false);
}

static void judge(osc_rdma_checker_t *checker, void (*end)(osc_rdma_checker_t *checker))
{
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    end(checker);
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    osc_rdma_findings_settle();
}

/* A second barrier keeps the next epoch's calls from the window while it is looked at. */
static uint64_t after_fence(osc_rdma_checker_t *checker, const osc_rdma_sync_call_t *call)
{
    judge(checker, osc_rdma_history_end);
    const uint64_t pause
        = 0 == (call->assertions & MPI_MODE_NOSUCCEED) ? begin_exposure(checker, call) : 0;
    osc_rdma_flush_and_meet(checker->window, false);
    return pause;
}

int osc_rdma_checker_sync(osc_rdma_checker_t *checker, osc_rdma_sync_fn_t *function,
                          const osc_rdma_sync_call_t *call)
{
    osc_rdma_window_t *window = checker->window;
    const uint64_t barriers = OSC_RDMA_WIN_FENCE == call->kind ? window->barriers : 0;
    const bool posts = OSC_RDMA_WIN_POST == call->kind && !OSC_RDMA_PEEK(&window->epochs.exposed);
    (void) osc_rdma_pace_enter();
    complete_first(checker, call);
    uint64_t pause = posts ? begin_exposure(checker, call) : 0;
    const int status = function(window, call);
    if (osc_rdma_report_forgiven(checker, call->name)) {
        osc_rdma_complete_operations(checker, OSC_RDMA_ALL_TARGETS, true);
    }
    if (OSC_RDMA_WIN_FENCE == call->kind && barriers != window->barriers) {
        pause = after_fence(checker, call);
    } else if (OMPI_SUCCESS == status
               && (OSC_RDMA_WIN_WAIT == call->kind
                   || (OSC_RDMA_WIN_TEST == call->kind && *call->flag))) {
        judge(checker, osc_rdma_history_end_epoch);
    }
    osc_rdma_pace_leave(true);
    if (0 != pause) {
        pause_exposed(checker, pause);
    }
    return status;
}
