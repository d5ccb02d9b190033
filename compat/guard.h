/* SPDX-License-Identifier: BSD-3-Clause */
/* A mutex that costs nothing without threads, and that can be tried from a callback.
 *
 * A BTL may run our callbacks inside any call that we make to it. So even with one thread a
 * callback can find the guard held, by its own caller; trying then fails. Unlike opal_mutex_t it
 * needs no constructor: zeroed memory is an open guard. */
#ifndef OSC_RDMA_COMPAT_GUARD_H
#define OSC_RDMA_COMPAT_GUARD_H

#include "compat/host.h"

#include <sched.h>

typedef struct {
    bool held;
} osc_rdma_guard_t;

OSC_RDMA_INLINE bool osc_rdma_guard_try(osc_rdma_guard_t *guard)
{
    if (__atomic_load_n(&guard->held, __ATOMIC_RELAXED)) {
        return false;
    }
    if (OPAL_UNLIKELY(opal_using_threads())) {
        return !__atomic_exchange_n(&guard->held, true, __ATOMIC_ACQUIRE);
    }
    guard->held = true;
    return true;
}

/* Nobody waits for another rank while holding a guard, so this need not make progress. */
OSC_RDMA_INLINE void osc_rdma_guard_enter(osc_rdma_guard_t *guard)
{
    enum { SPINS_BEFORE_YIELDING = 1000 };
    for (unsigned spins = 0; OPAL_UNLIKELY(!osc_rdma_guard_try(guard)); spins++) {
        if (spins >= SPINS_BEFORE_YIELDING) {
            sched_yield();
        }
    }
}

OSC_RDMA_INLINE void osc_rdma_guard_leave(osc_rdma_guard_t *guard)
{
    OSC_RDMA_STORE(&guard->held, false);
}

#endif
