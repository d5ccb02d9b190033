/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/pace.h"

enum {
    PROBED_USES = 16,
    FIRST_PAUSE = 30000000, /* nanoseconds, as are the next four */
    SHORTEST_PAUSE = 100000,
    NAP = 50000,
    SHORTEST_INTERLUDE = 10000000,
    FREE_PAUSES = 300000000,
    RUN_TIME_PER_PAUSE = 10, /* beyond those */
    ALLOWANCE_PER_PAUSE = 6, /* so that some is left for the sites that come later */
};

static bool has_polled;
static uint64_t heard, interlude, last_left;
static uint64_t first_use, paused;

void osc_rdma_pace_poll(void)
{
    if (!OSC_RDMA_PEEK(&has_polled)) {
        OSC_RDMA_POKE(&has_polled, true);
    }
}

uint64_t osc_rdma_pace_enter(void)
{
    const bool polled = OSC_RDMA_PEEK(&has_polled);
    const uint64_t left = OSC_RDMA_PEEK(&last_left);
    const uint64_t now = osc_rdma_nanoseconds();
    if (polled) {
        OSC_RDMA_POKE(&heard, now);
    }
    if (polled || now > left + SHORTEST_INTERLUDE) {
        OSC_RDMA_POKE(&interlude, now);
    }
    return now;
}

void osc_rdma_pace_leave(bool has_synchronized)
{
    const bool polled = __atomic_exchange_n(&has_polled, false, __ATOMIC_ACQ_REL);
    const uint64_t now = osc_rdma_nanoseconds();
    if (polled || has_synchronized) {
        OSC_RDMA_POKE(&heard, now);
    }
    OSC_RDMA_POKE(&last_left, now);
}

uint64_t osc_rdma_pace_heard(void)
{
    return OSC_RDMA_PEEK(&heard);
}

uint64_t osc_rdma_pace_interlude(void)
{
    return OSC_RDMA_PEEK(&interlude);
}

/* How long this rank may yet pause for, in all. */
static uint64_t allowance(void)
{
    const uint64_t now = osc_rdma_nanoseconds();
    uint64_t first = 0;
    const bool is_first = __atomic_compare_exchange_n(&first_use, &first, now, false,
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    const uint64_t run_time = is_first || first > now ? 0 : now - first;
    const uint64_t earned = FREE_PAUSES + run_time / RUN_TIME_PER_PAUSE;
    const uint64_t spent = OSC_RDMA_PEEK(&paused);
    return earned > spent ? earned - spent : 0;
}

osc_rdma_effort_t osc_rdma_effort_for(osc_rdma_site_t *site)
{
    const uint64_t use = __atomic_add_fetch(&site->uses, 1, __ATOMIC_RELAXED);
    const bool is_milestone = 0 == (use & (use - 1));
    const uint64_t pause
        = is_milestone ? osc_rdma_min(FIRST_PAUSE / use, allowance() / ALLOWANCE_PER_PAUSE) : 0;
    return (osc_rdma_effort_t){use <= PROBED_USES || is_milestone,
                               pause >= SHORTEST_PAUSE ? pause : 0};
}

void osc_rdma_sleep(uint64_t nanoseconds)
{
    __atomic_fetch_add(&paused, nanoseconds, __ATOMIC_RELAXED);
    (void) nanosleep(&(struct timespec){.tv_nsec = (long) nanoseconds}, NULL);
}

void osc_rdma_linger(uint64_t nanoseconds)
{
    if (0 == nanoseconds) {
        return;
    }
    __atomic_fetch_add(&paused, nanoseconds, __ATOMIC_RELAXED);
    for (const uint64_t end = osc_rdma_nanoseconds() + nanoseconds; osc_rdma_nanoseconds() < end;) {
        opal_progress();
        (void) nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
    }
}
