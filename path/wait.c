/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/wait.h"

#include <stdio.h>

#include "path/mailbox/mailbox.h"
#include "path/nic.h"
#include "path/settings.h"

enum {
    SPINS_PER_PROGRESS = 32,
    STEPS_PER_CLOCK = 256,
    STEPS_BEFORE_SLEEP = 4096,
    SLEEP_NANOSECONDS = 100000,
};

_Thread_local const char *osc_rdma_current_call;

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
        wait->domain->rank, osc_rdma_settings.stall_seconds,
        NULL != osc_rdma_current_call ? osc_rdma_current_call : "a one-sided call",
        wait->domain->name, wait->what, peer, state, wait->outstanding);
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

/* Where only shared memory or one NIC can end the wait, a turn of the whole progress engine would
 * mostly delay our noticing. */
static bool may_spin(const osc_rdma_domain_t *domain)
{
    return !domain->uses_messages && !opal_progress_yield_when_idle
           && (NULL == domain->nic || NULL != domain->nic->btl->btl_component->btl_progress);
}

void osc_rdma_wait_step(osc_rdma_wait_t *wait)
{
    const unsigned steps = ++wait->steps;
    if (0 != steps % SPINS_PER_PROGRESS && may_spin(wait->domain)) {
        if (wait->domain->uses_mailbox) {
            (void) osc_rdma_mailbox_serve();
        } else if (NULL != wait->domain->nic) {
            (void) wait->domain->nic->btl->btl_component->btl_progress();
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

void osc_rdma_wait_for(const osc_rdma_completion_t *completion, const osc_rdma_domain_t *domain,
                       int rank)
{
    osc_rdma_wait_t wait = osc_rdma_wait(domain, rank >= 0 ? "an answer from" : "answers", rank);
    while (0 != (wait.outstanding = (size_t) OSC_RDMA_LOAD(&completion->pending))) {
        osc_rdma_wait_step(&wait);
    }
}
