/* SPDX-License-Identifier: BSD-3-Clause */
/* The body of every wait loop: it makes progress, yields if Open MPI is told to, and shows what it
 * waits for to the hang report and the trace. */
#ifndef OSC_RDMA_COMMON_WAIT_H
#define OSC_RDMA_COMMON_WAIT_H

#include "common/context.h"
#include "common/settings.h"
#include "common/thread_lock.h"

/* Who can end a wait. */
typedef enum {
    OSC_RDMA_AWAITS_PEER,      /* its `holder` or `readers`, or else its `rank` */
    OSC_RDMA_AWAITS_EVERYONE,  /* the ranks that have yet to make the same call */
    OSC_RDMA_AWAITS_ORIGINS,   /* those of the exposure epoch that have yet to complete */
    OSC_RDMA_AWAITS_EXCLUSIVE, /* all holders of exclusive locks */
} osc_rdma_awaited_t;

typedef struct {
    const osc_rdma_context_t *context;
    const char *what; /* reads on into "rank N" if `rank` is one */
    int rank;
    int holder;         /* of the lock, if known */
    int readers;        /* likewise */
    size_t outstanding; /* operations or messages, if known */
    uint8_t awaits;     /* an osc_rdma_awaited_t */
    bool may_sleep;
    unsigned steps;
    uint64_t since;
} osc_rdma_wait_t;

/* The MPI call that this thread is in, and the wait for which it turns the progress engine. Only
 * kept while stalls are watched for. */
extern _Thread_local const char *osc_rdma_current_call;
extern _Thread_local osc_rdma_wait_t *osc_rdma_current_wait;

/* Its turns of the progress engine do not mean that the program is inside MPI. */
extern _Thread_local bool osc_rdma_is_progress_thread;

/* If set, it sees every step of every wait. */
extern void (*osc_rdma_wait_tracer)(const osc_rdma_wait_t *wait);

/* By the hang report or the timeline, which want to know who is in the way. */
OSC_RDMA_INLINE bool osc_rdma_waits_are_watched(void)
{
    return 0 != osc_rdma_settings.stall_seconds || NULL != osc_rdma_wait_tracer;
}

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
