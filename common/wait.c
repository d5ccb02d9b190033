/* SPDX-License-Identifier: BSD-3-Clause */
#include "common/wait.h"

enum {
    POLLS_PER_PROGRESS = 32,
    STEPS_BEFORE_SLEEP = 4096,
    SLEEP_NANOSECONDS = 100000,
    LONGEST_PAUSE = 1000000, /* nanoseconds */
};

_Thread_local const char *osc_rdma_current_call;
_Thread_local osc_rdma_wait_t *osc_rdma_current_wait;
_Thread_local bool osc_rdma_is_progress_thread;
void (*osc_rdma_wait_tracer)(const osc_rdma_wait_t *wait);
#ifndef NDEBUG
_Thread_local int osc_rdma_thread_locks_held;
#endif

/* The watch for stalls runs from the progress engine, and finds the wait here. */
static OSC_RDMA_OUT_OF_LINE void progress_in_view(osc_rdma_wait_t *wait)
{
    osc_rdma_wait_t *outer = osc_rdma_current_wait;
    osc_rdma_current_wait = wait;
    opal_progress();
    osc_rdma_current_wait = outer;
}

void osc_rdma_wait_step(osc_rdma_wait_t *wait)
{
    const osc_rdma_context_t *context = wait->context;
    const unsigned steps = ++wait->steps;
    /* Invariant 7. Every callback runs under a thread lock, so this covers them too. */
    assert(0 == osc_rdma_thread_locks_held);
    if (OPAL_UNLIKELY(NULL != osc_rdma_wait_tracer)) {
        osc_rdma_wait_tracer(wait);
    }

    /* Where only shared memory or one NIC can end the wait, a turn of the whole progress engine
     * would mostly delay our noticing. */
    if (0 != steps % POLLS_PER_PROGRESS && !context->waits_on_progress
        && !opal_progress_yield_when_idle) {
        if (NULL != context->polled) {
            context->polled->poll(context->polled);
        }
        return;
    }
    if (OPAL_UNLIKELY(0 != osc_rdma_settings.stall_seconds)) {
        progress_in_view(wait);
    } else {
        opal_progress();
    }
    if (wait->may_sleep && steps > STEPS_BEFORE_SLEEP) {
        nanosleep(&(struct timespec){.tv_nsec = SLEEP_NANOSECONDS}, NULL);
    }
}

void osc_rdma_wait_pause(osc_rdma_wait_t *wait)
{
    const uint64_t now = osc_rdma_nanoseconds();
    wait->since = 0 != wait->since ? wait->since : now;
    const uint64_t end = now + osc_rdma_min((now - wait->since) / 16, LONGEST_PAUSE);
    do {
        osc_rdma_wait_step(wait);
    } while (osc_rdma_nanoseconds() < end);
}

void osc_rdma_wait_for(const osc_rdma_completion_t *completion, const osc_rdma_context_t *context,
                       int rank)
{
    osc_rdma_wait_t wait = osc_rdma_wait(context, rank >= 0 ? "an answer from" : "answers", rank);
    while (0 != (wait.outstanding = (size_t) OSC_RDMA_LOAD(&completion->pending))) {
        osc_rdma_wait_step(&wait);
    }
}

void osc_rdma_take_turn(bool *taken, osc_rdma_wait_t wait)
{
    while (__atomic_exchange_n(taken, true, __ATOMIC_ACQUIRE)) {
        osc_rdma_wait_step(&wait);
    }
}
