/* SPDX-License-Identifier: BSD-3-Clause */
/* The rules of osc_rdma_lenient: what programs get from Open MPI's other components though MPI does
 * not promise it. One more rule lies with the transports, which keep what they queue or merge in
 * order where its bytes overlap. */
#ifndef OSC_RDMA_WINDOW_LENIENT_H
#define OSC_RDMA_WINDOW_LENIENT_H

#include "compat/runtime.h"
#include "osc_rdma.h"

/* A misuse that leniency has let pass, and what would put it right. */
typedef struct {
    const char *misuse; /* reads on from the call's name */
    const char *missing;
} osc_rdma_forgiven_t;

/* In this thread's current call on an observed window, or NULL. */
extern _Thread_local const osc_rdma_forgiven_t *osc_rdma_forgiven;

/* Returns whether the window is lenient, and if so notes the misuse for the race checker. */
OSC_RDMA_INLINE bool osc_rdma_forgives(const osc_rdma_window_t *window,
                                       const osc_rdma_forgiven_t *what)
{
    if (window->context.lenient && window->observed) {
        osc_rdma_forgiven = what;
    }
    return window->context.lenient;
}

/* The result of a fetch-and-op or a compare-and-swap is there on return. */
OSC_RDMA_INLINE bool osc_rdma_awaits_result(const osc_rdma_window_t *window, osc_rdma_kind_t kind)
{
    return kind >= OSC_RDMA_FETCH_AND_OP && window->context.lenient;
}

/* What is complete locally needs no further call in order to arrive: after a local flush, */
OSC_RDMA_INLINE osc_rdma_scope_t osc_rdma_local_scope(const osc_rdma_window_t *window)
{
    return window->context.lenient ? OSC_RDMA_SENT : OSC_RDMA_LOCAL;
}

/* and after a request. */
OSC_RDMA_INLINE bool osc_rdma_request_needs_departure(const osc_rdma_peer_t *peer,
                                                      osc_rdma_kind_t kind)
{
    return peer->context->lenient
           && (OSC_RDMA_ACCUMULATE == kind
               || (OSC_RDMA_PUT == kind && !peer->endpoint->ops->requests_await_arrival));
}

/* A target that has been told of it then finds it, even if the PML has not yet handed it to us. */
OSC_RDMA_INLINE bool osc_rdma_sync_takes_in_messages(const osc_rdma_window_t *window)
{
    return window->context.waits_on_progress && window->context.lenient;
}

/* Under MPI_Win_lock_all, a flush of any rank completes the operations to all. */
OSC_RDMA_INLINE bool osc_rdma_flush_reaches_all(const osc_rdma_window_t *window)
{
    return window->context.lenient && osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK_ALL);
}

/* An exclusive lock is held on return, so that it can serve as a mutex. */
OSC_RDMA_INLINE bool osc_rdma_may_defer(const osc_rdma_window_t *window, osc_rdma_lock_mode_t mode)
{
    return OSC_RDMA_SHARED == mode || !window->context.lenient;
}

OSC_RDMA_INLINE bool osc_rdma_forgives_no_locks(const osc_rdma_window_t *window)
{
    static const osc_rdma_forgiven_t what
        = {"takes a lock although no_locks is set", "a window without the info key no_locks"};
    return osc_rdma_forgives(window, &what);
}

/* A second thread waits for the first, or shares its lock. So does a thread with itself, where an
 * error would end the job. */
OSC_RDMA_INLINE bool osc_rdma_forgives_second_lock(const osc_rdma_window_t *window,
                                                   bool by_other_thread, bool both_shared)
{
    static const osc_rdma_forgiven_t what
        = {"locks a target that this process has already locked", "an MPI_Win_unlock before it"};
    return (by_other_thread || (both_shared && osc_rdma_ompi_errors_are_fatal(window->win)))
           && osc_rdma_forgives(window, &what);
}

/* A type that MPI does not allow there, but whose meaning is plain. */
OSC_RDMA_INLINE bool osc_rdma_forgives_type(const osc_rdma_window_t *window)
{
    static const osc_rdma_forgiven_t what
        = {"names a datatype that MPI does not allow there",
           "a predefined datatype that suits the operation, the same on both sides"};
    return osc_rdma_forgives(window, &what);
}

OSC_RDMA_INLINE bool osc_rdma_forgives_freed_request(const osc_rdma_window_t *window)
{
    return window->context.lenient;
}

/* A call outside its epoch, on a window that osc/sm would serve. It warns once. */
OSC_RDMA_COLD bool osc_rdma_forgives_epoch(osc_rdma_window_t *window, const char *call);

/* Bytes `low` to `high` of a peer, which run out of its part of a contiguous shared window but not
 * out of the whole. Returns the peer whose part they begin in, or NULL. */
OSC_RDMA_COLD osc_rdma_peer_t *osc_rdma_forgives_overrun(osc_rdma_window_t *window,
                                                         const osc_rdma_peer_t *peer, int64_t low,
                                                         int64_t high);

#endif
