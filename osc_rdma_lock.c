/* SPDX-License-Identifier: BSD-3-Clause */
/* Passive target epochs: which locks this rank holds, and when it takes them.
 *
 * The window's guard covers the bookkeeping only. While a thread waits for a lock, the peer has
 * a mode but is not yet open, and other threads go on. */
#include "osc_rdma.h"
#include "path/lock.h"
#include "path/message/message.h"
#include "path/wait.h"

static void acquire(const osc_rdma_window_t *window, osc_rdma_peer_t *peer,
                    osc_rdma_lock_mode_t mode)
{
    peer->path->lock(peer, mode);
    /* Loads and stores cannot wait for a lock that rides with the first operation. */
    if (OPAL_UNLIKELY(NULL != peer->link) && NULL != peer->mapped && window->shares_pointers) {
        peer->path->flush(peer, OSC_RDMA_REMOTELY);
    }
}

/* What is wrong with taking this lock now, or NULL. */
OSC_RDMA_INLINE const char *objection_to_lock(const osc_rdma_window_t *window,
                                              const osc_rdma_peer_t *peer,
                                              osc_rdma_lock_mode_t mode)
{
    if (!ompi_win_allow_locks(window->win)) {
        return "the window has no_locks set";
    }
    if (OSC_RDMA_FENCE_EPOCH == window->epoch || OSC_RDMA_START_EPOCH == window->epoch) {
        return "an active target epoch is open";
    }
    if (NULL == peer) {
        return OSC_RDMA_LOCK_EPOCH == window->epoch || OSC_RDMA_LOCK_ALL_EPOCH == window->epoch
                   ? "this rank already holds a lock"
                   : NULL;
    }
    if (OSC_RDMA_LOCK_ALL_EPOCH == window->epoch) {
        return OSC_RDMA_EXCLUSIVE == mode || peer->epoch.nested ? "this rank has already locked it"
                                                                : NULL;
    }
    return OSC_RDMA_UNLOCKED != peer->epoch.mode ? "this rank has already locked it" : NULL;
}

OSC_RDMA_INLINE osc_rdma_lock_mode_t mode_of(int lock_type)
{
    return MPI_LOCK_EXCLUSIVE == lock_type ? OSC_RDMA_EXCLUSIVE : OSC_RDMA_SHARED;
}

static OSC_RDMA_OUT_OF_LINE int lock_generally(int lock_type, int rank, int assertions,
                                               ompi_win_t *win)
{
    static const char call[] = "MPI_Win_lock";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    const osc_rdma_lock_mode_t mode = mode_of(lock_type);
    if (OPAL_UNLIKELY(ompi_win_peer_invalid(win, rank))) {
        return osc_rdma_misuse(window, MPI_ERR_RANK, call, "there is no target %d", rank);
    }
    osc_rdma_peer_t *peer = osc_rdma_peer(&window->domain, rank);
    if (OPAL_UNLIKELY(NULL == peer)) {
        return osc_rdma_out_of_memory(window, call);
    }

    osc_rdma_guard_enter(&window->guard);
    const char *objection = objection_to_lock(window, peer, mode);
    if (OPAL_UNLIKELY(NULL != objection)) {
        osc_rdma_guard_leave(&window->guard);
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "cannot lock target %d: %s", rank,
                               objection);
    }
    window->locks++;
    /* MPI forbids a shared lock inside MPI_Win_lock_all, but programs rely on its being taken. */
    if (OPAL_UNLIKELY(OSC_RDMA_LOCK_ALL_EPOCH == window->epoch)) {
        peer->epoch.nested = true;
        osc_rdma_guard_leave(&window->guard);
        return OMPI_SUCCESS;
    }
    OSC_RDMA_STORE(&window->epoch, OSC_RDMA_LOCK_EPOCH);
    peer->epoch.mode = (uint8_t) mode;
    peer->epoch.unchecked = 0 != (assertions & MPI_MODE_NOCHECK);
    osc_rdma_guard_leave(&window->guard);

    if (!peer->epoch.unchecked) {
        const uint64_t began = osc_rdma_enter(window, call);
        osc_rdma_message_settle_locks();
        acquire(window, peer, mode);
        /* Were operations to queue behind it, another thread's flush would wait for this lock. */
        if (NULL != peer->link && osc_rdma_host_is_multithreaded()) {
            peer->path->flush(peer, OSC_RDMA_REMOTELY);
        }
        peer->epoch.alone
            = NULL != window->domain.nic && OSC_RDMA_EXCLUSIVE == mode && !opal_using_threads();
        osc_rdma_leave(window, OSC_RDMA_LOCKING, began);
    }
    OSC_RDMA_STORE(&peer->epoch.open, true);
    return OMPI_SUCCESS;
}

/* The peer, if locking it is a matter of one word in shared memory and one thread. */
OSC_RDMA_INLINE osc_rdma_peer_t *quick_peer(const osc_rdma_window_t *window, int rank)
{
    osc_rdma_peer_t *peer = (unsigned) rank < (unsigned) window->domain.size
                                ? osc_rdma_peer_known(&window->domain, rank)
                                : NULL;
    return NULL != peer && peer->direct_updates && !window->observed && !opal_using_threads()
               ? peer
               : NULL;
}

int osc_rdma_lock(int lock_type, int rank, int assertions, ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_peer_t *peer = quick_peer(window, rank);
    if (OPAL_UNLIKELY(NULL == peer || OSC_RDMA_NO_EPOCH != window->epoch || 0 != assertions
                      || !ompi_win_allow_locks(win) || osc_rdma_message_locks_pending())) {
        return lock_generally(lock_type, rank, assertions, win);
    }
    window->locks = 1;
    window->epoch = OSC_RDMA_LOCK_EPOCH;
    peer->epoch.mode = (uint8_t) mode_of(lock_type);
    peer->epoch.unchecked = false;
    peer->epoch.open = true;
    osc_rdma_lock_acquire_mapped(peer, mode_of(lock_type));
    return OMPI_SUCCESS;
}

static void start_release(osc_rdma_peer_t *peer)
{
    peer->epoch.alone = false;
    if (!peer->epoch.unchecked) {
        peer->path->unlock(peer, peer->epoch.mode);
    }
}

static OSC_RDMA_OUT_OF_LINE int unlock_generally(int rank, ompi_win_t *win)
{
    static const char call[] = "MPI_Win_unlock";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (OPAL_UNLIKELY(ompi_win_peer_invalid(win, rank))) {
        return osc_rdma_misuse(window, MPI_ERR_RANK, call, "there is no target %d", rank);
    }
    osc_rdma_peer_t *peer = osc_rdma_peer_known(&window->domain, rank);
    const bool locked = NULL != peer && OSC_RDMA_LOCK_EPOCH == OSC_RDMA_LOAD(&window->epoch)
                        && OSC_RDMA_LOAD(&peer->epoch.open);
    if (OPAL_UNLIKELY(!locked && (NULL == peer || !peer->epoch.nested))) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call,
                               "target %d is not locked by MPI_Win_lock", rank);
    }

    const uint64_t began = osc_rdma_enter(window, call);
    if (OPAL_LIKELY(locked)) {
        OSC_RDMA_STORE(&peer->epoch.open, false);
        start_release(peer);
    }
    peer->path->flush(peer, OSC_RDMA_REMOTELY);
    osc_rdma_wait_for_background(&window->domain);
    if (OPAL_UNLIKELY(!locked || peer->epoch.unchecked)) {
        osc_rdma_memory_barrier();
    }
    osc_rdma_leave(window, OSC_RDMA_FLUSHING, began);

    osc_rdma_guard_enter(&window->guard);
    window->locks--;
    peer->epoch.nested = false;
    if (OPAL_LIKELY(locked)) {
        peer->epoch.mode = OSC_RDMA_UNLOCKED;
        OSC_RDMA_STORE(&window->epoch,
                       0 != window->locks ? OSC_RDMA_LOCK_EPOCH : OSC_RDMA_NO_EPOCH);
    }
    osc_rdma_guard_leave(&window->guard);
    osc_rdma_tick(window);
    return osc_rdma_completed(window, call);
}

int osc_rdma_unlock(int rank, ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_peer_t *peer = quick_peer(window, rank);
    if (OPAL_UNLIKELY(NULL == peer || OSC_RDMA_LOCK_EPOCH != window->epoch || 1 != window->locks
                      || !peer->epoch.open || peer->epoch.unchecked)) {
        return unlock_generally(rank, win);
    }
    osc_rdma_lock_release_mapped(peer, peer->epoch.mode, window->domain.rank);
    window->locks = 0;
    window->epoch = OSC_RDMA_NO_EPOCH;
    peer->epoch.mode = OSC_RDMA_UNLOCKED;
    peer->epoch.open = false;
    osc_rdma_tick(window);
    return osc_rdma_completed(window, "MPI_Win_unlock");
}

void osc_rdma_lock_on_demand(osc_rdma_window_t *window, osc_rdma_peer_t *peer)
{
    if (OSC_RDMA_LOAD(&window->open_to_all) || OSC_RDMA_LOAD(&peer->epoch.open)) {
        return;
    }
    osc_rdma_guard_enter(&window->guard);
    const bool first = OSC_RDMA_UNLOCKED == peer->epoch.mode;
    if (first) {
        peer->epoch.mode = OSC_RDMA_SHARED;
        peer->epoch.unchecked = false;
        peer->epoch.next = window->locked_on_demand;
        window->locked_on_demand = peer;
    }
    osc_rdma_guard_leave(&window->guard);

    if (first) {
        acquire(window, peer, OSC_RDMA_SHARED);
        OSC_RDMA_STORE(&peer->epoch.open, true);
    }
    osc_rdma_wait_t wait = osc_rdma_wait(&window->domain, "another thread to lock", peer->rank);
    while (!OSC_RDMA_LOAD(&peer->epoch.open)) {
        osc_rdma_wait_step(&wait);
    }
}

/* Those that the program can reach without an MPI call cannot wait for their first use. */
static int lock_reachable_memory(osc_rdma_window_t *window)
{
    osc_rdma_domain_t *domain = &window->domain;
    for (int i = 0; i < domain->member_count; i++) {
        if (i == domain->member_index
            || (window->shares_pointers && NULL != domain->members[i].base)) {
            osc_rdma_peer_t *peer = osc_rdma_peer(domain, domain->members[i].rank);
            if (NULL == peer) {
                return OMPI_ERR_OUT_OF_RESOURCE;
            }
            osc_rdma_lock_on_demand(window, peer);
        }
    }
    return OMPI_SUCCESS;
}

static void release_all(osc_rdma_window_t *window)
{
    osc_rdma_domain_t *domain = &window->domain;
    for (osc_rdma_peer_t *peer = window->locked_on_demand; NULL != peer; peer = peer->epoch.next) {
        start_release(peer);
        peer->epoch.open = false;
        peer->epoch.mode = OSC_RDMA_UNLOCKED;
    }
    window->locked_on_demand = NULL;
    osc_rdma_domain_flush(domain, OSC_RDMA_REMOTELY);
    osc_rdma_memory_barrier();
    if (domain->two_level && !window->lock_all_unchecked) {
        osc_rdma_lock_release_all(domain);
    }
    osc_rdma_wait_for_background(domain);
    OSC_RDMA_STORE(&window->open_to_all, false);
    OSC_RDMA_STORE(&window->epoch, OSC_RDMA_NO_EPOCH);
}

int osc_rdma_lock_all(int assertions, ompi_win_t *win)
{
    static const char call[] = "MPI_Win_lock_all";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_guard_enter(&window->guard);
    const char *objection = objection_to_lock(window, NULL, OSC_RDMA_SHARED);
    if (NULL == objection) {
        OSC_RDMA_STORE(&window->epoch, OSC_RDMA_LOCK_ALL_EPOCH);
    }
    osc_rdma_guard_leave(&window->guard);
    if (NULL != objection) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "%s", objection);
    }

    const uint64_t began = osc_rdma_enter(window, call);
    window->lock_all_unchecked = 0 != (assertions & MPI_MODE_NOCHECK);
    if (!window->lock_all_unchecked) {
        osc_rdma_message_settle_locks();
        if (window->domain.two_level) {
            osc_rdma_lock_acquire_all(&window->domain);
        } else if (OMPI_SUCCESS != lock_reachable_memory(window)) {
            release_all(window);
            return osc_rdma_out_of_memory(window, call);
        }
    }
    OSC_RDMA_STORE(&window->open_to_all, window->lock_all_unchecked || window->domain.two_level);
    osc_rdma_leave(window, OSC_RDMA_LOCKING, began);
    return OMPI_SUCCESS;
}

int osc_rdma_unlock_all(ompi_win_t *win)
{
    static const char call[] = "MPI_Win_unlock_all";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (OSC_RDMA_LOCK_ALL_EPOCH != window->epoch) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "there was no MPI_Win_lock_all");
    }
    if (0 != window->locks) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call,
                               "a lock from MPI_Win_lock is still held");
    }
    const uint64_t began = osc_rdma_enter(window, call);
    release_all(window);
    osc_rdma_leave(window, OSC_RDMA_FLUSHING, began);
    osc_rdma_tick(window);
    return osc_rdma_completed(window, call);
}

void osc_rdma_release_locks(osc_rdma_window_t *window)
{
    const osc_rdma_domain_t *domain = &window->domain;
    if (OSC_RDMA_LOCK_ALL_EPOCH == window->epoch) {
        release_all(window);
    } else if (OSC_RDMA_LOCK_EPOCH == window->epoch) {
        for (osc_rdma_peer_t *peer = osc_rdma_peer_after(domain, NULL); NULL != peer;
             peer = osc_rdma_peer_after(domain, peer)) {
            if (OSC_RDMA_UNLOCKED != peer->epoch.mode) {
                start_release(peer);
            }
        }
    }
}
