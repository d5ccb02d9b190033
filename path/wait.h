/* SPDX-License-Identifier: BSD-3-Clause */
/* The body of every wait loop: it makes progress, yields if the host is told to, and says what it
 * waits for once osc_rdma_stall_seconds have passed. */
#ifndef OSC_RDMA_PATH_WAIT_H
#define OSC_RDMA_PATH_WAIT_H

#include "path/domain.h"

typedef struct {
    const osc_rdma_domain_t *domain;
    const char *what; /* reads on into "rank N" if `rank` is one */
    int rank;
    int holder;         /* of the lock, if known */
    int readers;        /* likewise */
    size_t outstanding; /* operations or messages, if known */
    bool may_sleep;
    bool told;
    unsigned steps;
    uint64_t since;
} osc_rdma_wait_t;

/* The MPI call that this thread is in. Only kept while a window is observed. */
extern _Thread_local const char *osc_rdma_current_call;

OSC_RDMA_INLINE osc_rdma_wait_t osc_rdma_wait(const osc_rdma_domain_t *domain, const char *what,
                                              int rank)
{
    return (osc_rdma_wait_t){.domain = domain, .what = what, .rank = rank, .holder = -1};
}

void osc_rdma_wait_step(osc_rdma_wait_t *wait);

/* Waits for a completion without a `done` function, which depends on that rank or, if it is
 * negative, on several. */
void osc_rdma_wait_for(const osc_rdma_completion_t *completion, const osc_rdma_domain_t *domain,
                       int rank);

/* Whatever ends an access epoch calls this, so that no release is in flight outside one. */
OSC_RDMA_INLINE void osc_rdma_wait_for_background(const osc_rdma_domain_t *domain)
{
    if (OPAL_UNLIKELY(0 != domain->background.pending)) {
        osc_rdma_wait_for(&domain->background, domain, -1);
    }
}

#endif
