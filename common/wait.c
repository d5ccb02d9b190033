/* SPDX-License-Identifier: BSD-3-Clause */
#include "common/wait.h"

#include <stdio.h>

enum {
    POLLS_PER_PROGRESS = 32,
    STEPS_PER_CLOCK = 256,
    STEPS_BEFORE_SLEEP = 4096,
    SLEEP_NANOSECONDS = 100000,
    LONGEST_PAUSE = 1000000, /* nanoseconds */
};

_Thread_local const char *osc_rdma_current_call;
#ifndef NDEBUG
_Thread_local int osc_rdma_thread_locks_held;
#endif

static OSC_RDMA_COLD void tell(const osc_rdma_wait_t *wait)
{
    char peer[32] = "";
    char state[64] = "";
    if (wait->rank >= 0) {
        (void) snprintf(peer, sizeof peer, " rank %d", wait->rank);
    }
    if (wait->holder >= 0) {
        (void) snprintf(state, sizeof state, "; the lock is held by rank %d", wait->holder);
    } else if (wait->readers > 0) {
        (void) snprintf(state, sizeof state, "; the lock is shared by %d", wait->readers);
    }
    (void) fprintf(
        stderr, "osc/rdma: rank %d has waited %u s in %s on \"%s\" for %s%s%s; %zu outstanding\n",
        wait->context->rank, osc_rdma_settings.stall_seconds,
        NULL != osc_rdma_current_call ? osc_rdma_current_call : "a one-sided call",
        wait->context->name, wait->what, peer, state, wait->outstanding);
}

static void watch(osc_rdma_wait_t *wait)
{
    const uint64_t now = osc_rdma_nanoseconds();
    if (0 == wait->since) {
        wait->since = now;
    } else if (!wait->told && (now - wait->since) / 1000000000 >= osc_rdma_settings.stall_seconds) {
        wait->told = true;
        tell(wait);
    }
}

void osc_rdma_wait_step(osc_rdma_wait_t *wait)
{
    const osc_rdma_context_t *context = wait->context;
    const unsigned steps = ++wait->steps;
    /* Invariant 7. Every callback runs under a thread lock, so this covers them too. */
    assert(0 == osc_rdma_thread_locks_held);

    /* Where only shared memory or one NIC can end the wait, a turn of the whole progress engine
     * would mostly delay our noticing. */
    if (0 != steps % POLLS_PER_PROGRESS && !context->waits_on_progress
        && !opal_progress_yield_when_idle) {
        if (NULL != context->polled) {
            context->polled->poll(context->polled);
        }
        return;
    }
    opal_progress();
    if (OPAL_UNLIKELY(0 != osc_rdma_settings.stall_seconds) && 0 == steps % STEPS_PER_CLOCK) {
        watch(wait);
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
