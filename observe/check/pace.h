/* SPDX-License-Identifier: BSD-3-Clause */
/* When the program may have heard from other ranks, and pauses that make a race show. All of it is
 * safe on any thread, with no lock. */
#ifndef OSC_RDMA_OBSERVE_CHECK_PACE_H
#define OSC_RDMA_OBSERVE_CHECK_PACE_H

#include "observe/check/site.h"

/* For each turn of the progress engine. */
void osc_rdma_pace_poll(void);

/* Around each call of the program's. One that synchronizes is as good as a message. */
uint64_t osc_rdma_pace_enter(void);
void osc_rdma_pace_leave(bool has_synchronized);

/* The last time when a message may have come in. */
uint64_t osc_rdma_pace_heard(void);

/* The last time when the program came back from computing or communicating between its calls. */
uint64_t osc_rdma_pace_interlude(void);

/* A site's first uses get the costly checks, and ever fewer of the rest. */
typedef struct {
    bool probes;
    uint64_t pause; /* nanoseconds */
} osc_rdma_effort_t;

osc_rdma_effort_t osc_rdma_effort_for(osc_rdma_site_t *site);

/* The first makes progress meanwhile, and the second does not. */
void osc_rdma_linger(uint64_t nanoseconds);
void osc_rdma_sleep(uint64_t nanoseconds);

#endif
