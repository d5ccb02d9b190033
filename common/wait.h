/* SPDX-License-Identifier: BSD-3-Clause */
/* The body of every wait loop: it makes progress, yields if Open MPI is told to, and says what it
 * waits for once osc_rdma_stall_seconds have passed. */
#ifndef OSC_RDMA_CORE_WAIT_H
#define OSC_RDMA_CORE_WAIT_H

#include "common/context.h"
#include "common/settings.h"
#include "common/thread_lock.h"

typedef struct {
    const osc_rdma_context_t *context;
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

/* The MPI call that this thread is in. Only kept while stalls are watched for. */
extern _Thread_local const char *osc_rdma_current_call;

OSC_RDMA_INLINE void osc_rdma_note_call(const char *name)
{
    if (OPAL_UNLIKELY(0 != osc_rdma_settings.stall_seconds)) {
        osc_rdma_current_call = name;
    }
}

OSC_RDMA_INLINE osc_rdma_wait_t osc_rdma_wait(const osc_rdma_context_t *context, const char *what,
                                              int rank)
{
    return (osc_rdma_wait_t){.context = context, .what = what, .rank = rank, .holder = -1};
}

/* The caller holds no thread lock, and is in no callback. */
void osc_rdma_wait_step(osc_rdma_wait_t *wait);

/* The same for one who holds a thread lock, which is let go meanwhile. */
OSC_RDMA_INLINE void osc_rdma_wait_unlocked(osc_rdma_wait_t *wait, osc_rdma_thread_lock_t *lock)
{
    osc_rdma_thread_unlock(lock);
    osc_rdma_wait_step(wait);
    osc_rdma_thread_lock(lock);
}

/* Between two looks across a network. The longer the wait has been, the longer this takes. */
void osc_rdma_wait_pause(osc_rdma_wait_t *wait);

/* Waits for a completion without a `done` function, which depends on that rank or, if it is
 * negative, on several. */
void osc_rdma_wait_for(const osc_rdma_completion_t *completion, const osc_rdma_context_t *context,
                       int rank);

OSC_RDMA_INLINE void osc_rdma_wait_for_background(const osc_rdma_context_t *context)
{
    if (OPAL_UNLIKELY(0 != OSC_RDMA_LOAD(&context->background.pending))) {
        osc_rdma_wait_for(&context->background, context, -1);
    }
}

/* For work that one thread does at a time, and that waits itself. */
void osc_rdma_take_turn(bool *taken, osc_rdma_wait_t wait);

OSC_RDMA_INLINE void osc_rdma_end_turn(bool *taken)
{
    OSC_RDMA_STORE(taken, false);
}

#endif
