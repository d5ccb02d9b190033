/* SPDX-License-Identifier: BSD-3-Clause */
/* A mutex that costs no atomic without threads, and that can be tried from a callback.
 *
 * A BTL may run our callbacks inside any call that we make to it. So even with one thread a
 * callback can find the lock held, by its own caller; trying then fails. Unlike opal_mutex_t it
 * needs no constructor: zeroed memory is an open lock. */
#ifndef OSC_RDMA_COMMON_THREAD_LOCK_H
#define OSC_RDMA_COMMON_THREAD_LOCK_H

#include "compat/base.h"

#include <sched.h>

typedef struct {
    bool held;
#ifndef NDEBUG
    const int *holder; /* its osc_rdma_thread_locks_held */
#endif
} osc_rdma_thread_lock_t;

#ifndef NDEBUG
extern _Thread_local int osc_rdma_thread_locks_held;

/* For assertions only. */
OSC_RDMA_INLINE bool osc_rdma_holds(const osc_rdma_thread_lock_t *lock)
{
    return &osc_rdma_thread_locks_held == OSC_RDMA_PEEK(&lock->holder);
}

OSC_RDMA_INLINE void osc_rdma_note_holder(osc_rdma_thread_lock_t *lock, bool holds)
{
    assert(holds != osc_rdma_holds(lock));
    OSC_RDMA_POKE(&lock->holder, holds ? &osc_rdma_thread_locks_held : NULL);
    osc_rdma_thread_locks_held += holds ? 1 : -1;
}
#else
#define osc_rdma_note_holder(lock, holds) ((void) 0)
#endif

OSC_RDMA_INLINE bool osc_rdma_thread_trylock(osc_rdma_thread_lock_t *lock)
{
    if (OSC_RDMA_PEEK(&lock->held)) {
        return false;
    }
    if (OPAL_LIKELY(!opal_using_threads())) {
        lock->held = true;
    } else if (__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE)) {
        return false;
    }
    osc_rdma_note_holder(lock, true);
    return true;
}

/* Nobody waits for another rank while holding one, so this need not make progress. */
OSC_RDMA_INLINE void osc_rdma_thread_lock(osc_rdma_thread_lock_t *lock)
{
    enum { SPINS_BEFORE_YIELDING = 1000 };
    assert(!osc_rdma_holds(lock));
    for (unsigned spins = 0; OPAL_UNLIKELY(!osc_rdma_thread_trylock(lock)); spins++) {
        if (spins >= SPINS_BEFORE_YIELDING) {
            sched_yield();
        }
    }
}

OSC_RDMA_INLINE void osc_rdma_thread_unlock(osc_rdma_thread_lock_t *lock)
{
    osc_rdma_note_holder(lock, false);
    OSC_RDMA_STORE(&lock->held, false);
}

#endif
