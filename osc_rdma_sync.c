/* SPDX-License-Identifier: BSD-3-Clause */
/* Every synchronization call: its fast path, if it has one, and the way to its slow path. */
#include "observe/observe.h"
#include "osc_rdma_lock.h"
#include "sync/sync.h"
#include "window/error.h"
#include "window/lenient.h"

/* Calls between two turns of the progress engine, by whether other ranks depend on our turns. */
enum { CALLS_WHEN_NEEDED = 4, CALLS_OTHERWISE = 128 };

void osc_rdma_progress(osc_rdma_window_t *window)
{
    const osc_rdma_context_t *context = &window->context;
    const bool polls = !context->serves_from_progress && NULL != context->polled;
    const unsigned count = OSC_RDMA_PEEK(&window->polls) + 1;
    OSC_RDMA_POKE(&window->polls, count);
    if (polls && 0 != count % CALLS_OTHERWISE) {
        context->polled->poll(context->polled);
    } else {
        opal_progress();
    }
    OSC_RDMA_POKE(&window->until_progress, polls                           ? 0
                                           : context->serves_from_progress ? CALLS_WHEN_NEEDED
                                                                           : CALLS_OTHERWISE);
}

OSC_RDMA_INLINE int slowly(const ompi_win_t *win, osc_rdma_sync_fn_t *function,
                           osc_rdma_sync_call_t call)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_note_call(call.name);
    return OPAL_UNLIKELY(window->observed) ? osc_rdma_observe_sync(window, function, &call)
                                           : function(window, &call);
}

int osc_rdma_win_fence(int assertions, ompi_win_t *win)
{
    return slowly(
        win, osc_rdma_fence,
        (osc_rdma_sync_call_t){"MPI_Win_fence", OSC_RDMA_WIN_FENCE, .assertions = assertions});
}

int osc_rdma_win_start(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return slowly(win, osc_rdma_start,
                  (osc_rdma_sync_call_t){"MPI_Win_start", OSC_RDMA_WIN_START,
                                         .assertions = assertions, .group = group});
}

int osc_rdma_win_complete(ompi_win_t *win)
{
    return slowly(win, osc_rdma_complete,
                  (osc_rdma_sync_call_t){"MPI_Win_complete", .kind = OSC_RDMA_WIN_COMPLETE});
}

int osc_rdma_win_post(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    return slowly(win, osc_rdma_post,
                  (osc_rdma_sync_call_t){"MPI_Win_post", OSC_RDMA_WIN_POST,
                                         .assertions = assertions, .group = group});
}

int osc_rdma_win_wait(ompi_win_t *win)
{
    return slowly(win, osc_rdma_end_exposure,
                  (osc_rdma_sync_call_t){"MPI_Win_wait", .kind = OSC_RDMA_WIN_WAIT});
}

int osc_rdma_win_test(ompi_win_t *win, int *flag)
{
    return slowly(win, osc_rdma_end_exposure,
                  (osc_rdma_sync_call_t){"MPI_Win_test", OSC_RDMA_WIN_TEST, .flag = flag});
}

OSC_RDMA_INLINE osc_rdma_lock_mode_t mode_of(int lock_type)
{
    return MPI_LOCK_EXCLUSIVE == lock_type ? OSC_RDMA_EXCLUSIVE : OSC_RDMA_SHARED;
}

static OSC_RDMA_OUT_OF_LINE int lock_otherwise(int lock_type, int rank, int assertions,
                                               ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_peer_t *peer = osc_rdma_mapped_lock_peer(window, rank);
    if (NULL != peer && 0 == assertions && opal_using_threads()) {
        osc_rdma_thread_lock(&window->lock);
        const bool locked = osc_rdma_lock_fast(window, peer, mode_of(lock_type));
        peer->epoch.locker = locked ? osc_rdma_this_thread() : peer->epoch.locker;
        osc_rdma_thread_unlock(&window->lock);
        if (locked) {
            return OMPI_SUCCESS;
        }
    }
    return slowly(win, osc_rdma_lock,
                  (osc_rdma_sync_call_t){"MPI_Win_lock", OSC_RDMA_WIN_LOCK, rank, assertions,
                                         .mode = mode_of(lock_type)});
}

int osc_rdma_win_lock(int lock_type, int rank, int assertions, ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_peer_t *peer = osc_rdma_mapped_lock_peer(window, rank);
    return OPAL_LIKELY(NULL != peer && 0 == assertions && !opal_using_threads()
                       && (MPI_LOCK_EXCLUSIVE == lock_type
                               ? osc_rdma_lock_fast(window, peer, OSC_RDMA_EXCLUSIVE)
                               : osc_rdma_lock_fast(window, peer, OSC_RDMA_SHARED)))
               ? OMPI_SUCCESS
               : lock_otherwise(lock_type, rank, assertions, win);
}

static OSC_RDMA_OUT_OF_LINE int unlock_otherwise(int rank, ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_peer_t *peer = osc_rdma_mapped_lock_peer(window, rank);
    if (NULL != peer) {
        osc_rdma_note_call("MPI_Win_unlock");
        osc_rdma_peer_flush(peer, OSC_RDMA_REMOTE);
        osc_rdma_thread_lock(&window->lock);
        const bool unlocked = osc_rdma_unlock_fast(window, peer);
        osc_rdma_thread_unlock(&window->lock);
        if (unlocked) {
            return osc_rdma_completed(window, "MPI_Win_unlock");
        }
    }
    return slowly(win, osc_rdma_unlock,
                  (osc_rdma_sync_call_t){"MPI_Win_unlock", OSC_RDMA_WIN_UNLOCK, .rank = rank});
}

int osc_rdma_win_unlock(int rank, ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_peer_t *peer = osc_rdma_mapped_lock_peer(window, rank);
    return OPAL_LIKELY(NULL != peer && peer->needs_no_flush && !opal_using_threads()
                       && osc_rdma_unlock_fast(window, peer))
               ? osc_rdma_completed(window, "MPI_Win_unlock")
               : unlock_otherwise(rank, win);
}

int osc_rdma_win_lock_all(int assertions, ompi_win_t *win)
{
    return slowly(win, osc_rdma_lock_all,
                  (osc_rdma_sync_call_t){"MPI_Win_lock_all", OSC_RDMA_WIN_LOCK_ALL,
                                         .assertions = assertions});
}

int osc_rdma_win_unlock_all(ompi_win_t *win)
{
    return slowly(win, osc_rdma_unlock_all,
                  (osc_rdma_sync_call_t){"MPI_Win_unlock_all", .kind = OSC_RDMA_WIN_UNLOCK_ALL});
}

OSC_RDMA_INLINE osc_rdma_sync_call_t flush_call(int rank, bool remotely)
{
    return remotely ? (osc_rdma_sync_call_t){"MPI_Win_flush", OSC_RDMA_WIN_FLUSH, .rank = rank}
                    : (osc_rdma_sync_call_t){"MPI_Win_flush_local", OSC_RDMA_WIN_FLUSH_LOCAL,
                                             .rank = rank};
}

/* NULL unless it is certainly locked. */
OSC_RDMA_INLINE const osc_rdma_peer_t *locked_peer(const osc_rdma_window_t *window, int rank)
{
    const osc_rdma_peer_t *peer = (unsigned) rank < (unsigned) window->context.size
                                      ? osc_rdma_peer_known(&window->context, rank)
                                      : NULL;
    return NULL != peer && !window->observed
                   && (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCKED_ALL)
                       || (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_PASSIVE)
                           && OSC_RDMA_LOAD(&peer->epoch.open)))
               ? peer
               : NULL;
}

static OSC_RDMA_OUT_OF_LINE int flush_otherwise(int rank, const ompi_win_t *win, bool remotely)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    const osc_rdma_peer_t *peer = locked_peer(window, rank);
    if (NULL == peer) {
        return slowly(win, osc_rdma_flush, flush_call(rank, remotely));
    }
    osc_rdma_note_call(flush_call(rank, remotely).name);
    osc_rdma_flush_endpoints(window, peer, remotely);
    return osc_rdma_completed(window, flush_call(rank, remotely).name);
}

OSC_RDMA_INLINE int flush(int rank, const ompi_win_t *win, bool remotely)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (OPAL_UNLIKELY(!window->all_direct || NULL == locked_peer(window, rank))) {
        return flush_otherwise(rank, win, remotely);
    }
    osc_rdma_fence_for_flush(remotely);
    osc_rdma_tick(window);
    return OMPI_SUCCESS;
}

int osc_rdma_win_flush(int rank, ompi_win_t *win)
{
    return flush(rank, win, true);
}

int osc_rdma_win_flush_local(int rank, ompi_win_t *win)
{
    return flush(rank, win, false);
}

OSC_RDMA_INLINE int flush_all(const ompi_win_t *win, const char *name, osc_rdma_sync_kind_t kind)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (!window->all_direct || window->observed
        || !osc_rdma_epoch_is(&window->epochs, OSC_RDMA_PASSIVE)) {
        return slowly(win, osc_rdma_flush_all, (osc_rdma_sync_call_t){name, .kind = kind});
    }
    osc_rdma_fence_for_flush(OSC_RDMA_WIN_FLUSH_ALL == kind);
    osc_rdma_tick(window);
    return OMPI_SUCCESS;
}

int osc_rdma_win_flush_all(ompi_win_t *win)
{
    return flush_all(win, "MPI_Win_flush_all", OSC_RDMA_WIN_FLUSH_ALL);
}

int osc_rdma_win_flush_local_all(ompi_win_t *win)
{
    return flush_all(win, "MPI_Win_flush_local_all", OSC_RDMA_WIN_FLUSH_LOCAL_ALL);
}

OSC_RDMA_INLINE int sync_memory(osc_rdma_window_t *window,
                                OSC_RDMA_UNUSED const osc_rdma_sync_call_t *call)
{
    if (osc_rdma_sync_takes_in_messages(window)) {
        osc_rdma_progress(window);
    } else {
        osc_rdma_tick(window);
    }
    osc_rdma_full_fence();
    return OMPI_SUCCESS;
}

int osc_rdma_win_sync(ompi_win_t *win)
{
    return slowly(win, sync_memory,
                  (osc_rdma_sync_call_t){"MPI_Win_sync", .kind = OSC_RDMA_WIN_SYNC});
}
