/* SPDX-License-Identifier: BSD-3-Clause */
/* Lets ranks rely on which of two modes a window is in, without asking each time.
 *
 * Rank 0 has a roll. Each of its words has a bit for each of 32 ranks, and counts the steps of all
 * switches, so one addition both enrols a rank and tells it the mode. That is its lease. While it
 * relies on the lease it counts itself in its own `in_use` word, having checked its `revocations`.
 * Whoever switches the mode marks the roll, adds to the revocations of all who are on it, and waits
 * until their `in_use` is zero. On a NIC that needs nothing of their CPUs. tests/spin/lease.pml is
 * the model. */
#ifndef OSC_RDMA_PROTOCOL_LEASE_H
#define OSC_RDMA_PROTOCOL_LEASE_H

#include "protocol/control.h"

typedef enum {
    OSC_RDMA_NO_MODE, /* the lease is revoked, or a switch is under way */
    OSC_RDMA_FIRST_MODE,
    OSC_RDMA_SECOND_MODE,
} osc_rdma_mode_t;

/* Starts zeroed but for the first two. Threads may share it. */
typedef struct {
    osc_rdma_context_t *context;
    osc_rdma_lease_kind_t kind;
    uint64_t grant; /* our revocations when it was given, times four, plus its mode */
    bool enrolled;

    bool renewing;
    osc_rdma_completion_t visit;
    uint64_t revocations, answer; /* from before it, and of it */
} osc_rdma_lease_t;

OSC_RDMA_INLINE osc_rdma_lease_words_t *osc_rdma_lease_words(const osc_rdma_lease_t *lease)
{
    return &lease->context->control->leases[lease->kind];
}

/* It may change at any moment, unless the lease is in use. */
OSC_RDMA_INLINE osc_rdma_mode_t osc_rdma_lease_mode(const osc_rdma_lease_t *lease)
{
    const uint64_t grant = OSC_RDMA_LOAD(&lease->grant);
    return grant / 4 == __atomic_load_n(&osc_rdma_lease_words(lease)->revocations, __ATOMIC_SEQ_CST)
               ? (osc_rdma_mode_t) (grant % 4)
               : OSC_RDMA_NO_MODE;
}

OSC_RDMA_INLINE void osc_rdma_lease_leave(const osc_rdma_lease_t *lease)
{
    assert(0 != OSC_RDMA_PEEK(&osc_rdma_lease_words(lease)->in_use));
    __atomic_fetch_sub(&osc_rdma_lease_words(lease)->in_use, 1, __ATOMIC_SEQ_CST);
}

/* If true, the window stays in that mode until we leave. Never waits. */
OSC_RDMA_INLINE bool osc_rdma_lease_enter(const osc_rdma_lease_t *lease, osc_rdma_mode_t mode)
{
    /* Looking first keeps those who have lost it from holding up the switch. */
    if (mode != osc_rdma_lease_mode(lease)) {
        return false;
    }
    __atomic_fetch_add(&osc_rdma_lease_words(lease)->in_use, 1, __ATOMIC_SEQ_CST);
    if (mode == osc_rdma_lease_mode(lease)) {
        return true;
    }
    osc_rdma_lease_leave(lease);
    return false;
}

/* Starts a visit to rank 0, unless the lease is good or one is under way. It gives up if the
 * network is not ready, since making a connection may need rank 0's CPU. */
void osc_rdma_lease_ask(osc_rdma_lease_t *lease);

/* Waits for it too, and returns the mode. */
osc_rdma_mode_t osc_rdma_lease_renew(osc_rdma_lease_t *lease);

/* Returns once the window has been in that mode, and no lease on the other is in use. */
void osc_rdma_lease_switch(const osc_rdma_lease_t *lease, osc_rdma_mode_t mode);

#endif
