/* SPDX-License-Identifier: BSD-3-Clause */
/* The path interface through a mailbox. Locks, signals and regions go the copy path's way. */
#include "path/dynamic.h"
#include "path/lock.h"
#include "path/mailbox/mailbox.h"
#include "path/mailbox/outbox.h"
#include "path/onesided.h"
#include "path/wait.h"

enum {
    LONG_OPERAND = 1024,
    LONG_BLOCK = 16 * 1024,
    LARGEST_SHARE = 1024 * 1024, /* keeps a target from its own work for some 100 microseconds */
};

static bool started;

OSC_RDMA_INLINE void enter(void)
{
    osc_rdma_guard_enter(&osc_rdma_outboxes.guard);
}

OSC_RDMA_INLINE void leave(void)
{
    osc_rdma_guard_leave(&osc_rdma_outboxes.guard);
}

static osc_rdma_wait_t wait_on(const osc_rdma_peer_t *peer)
{
    return osc_rdma_wait(peer->domain, "a batch of operations on", peer->rank);
}

static void wait_unguarded(const osc_rdma_mailbox_t *mailbox, osc_rdma_wait_t *wait)
{
    wait->outstanding = mailbox->opened - mailbox->finished;
    leave();
    osc_rdma_wait_step(wait);
    enter();
}

/* Waits for the batches so far, of whichever window, but not for those that other threads add. */
static void drain(const osc_rdma_peer_t *peer)
{
    osc_rdma_mailbox_t *mailbox = peer->mailbox;
    const uint64_t goal = mailbox->opened;
    osc_rdma_wait_t wait = wait_on(peer);
    while (mailbox->finished < goal) {
        if (0 == osc_rdma_mailbox_advance(mailbox)) {
            wait_unguarded(mailbox, &wait);
        }
    }
}

static int by_copy(osc_rdma_peer_t *peer, unsigned kind, const osc_rdma_access_t *access)
{
    leave();
    const osc_rdma_path_t *copy = &osc_rdma_onesided_path;
    const int status = OSC_RDMA_RECORD_PUT == kind   ? copy->put(peer, access)
                       : OSC_RDMA_RECORD_GET == kind ? copy->get(peer, access)
                                                     : copy->update(peer, access);
    enter();
    return status;
}

/* A long operand goes in whole batches: posting costs as much as copying some kilobytes. */
static bool encode(osc_rdma_encoder_t *encoder, osc_rdma_mailbox_t *mailbox)
{
    if (encoder->remaining >= LONG_OPERAND) {
        (void) osc_rdma_mailbox_grow(mailbox, encoder->remaining);
    }
    return osc_rdma_encode(encoder, &mailbox->batch);
}

/* While we can still fill, nothing is taken back: a neighbour that shares our core has had no
 * chance to claim it. */
static void make_room(osc_rdma_mailbox_t *mailbox, osc_rdma_wait_t *wait)
{
    const bool grown = osc_rdma_mailbox_grow(mailbox, 0);
    if (!grown || osc_rdma_mailbox_is_answered(mailbox)) {
        (void) osc_rdma_mailbox_advance(mailbox);
    }
    if (!grown && NULL != mailbox->open.peer) {
        wait_unguarded(mailbox, wait);
    }
}

/* A batch moves every byte from one core's cache to another's, which between sockets is several
 * times slower than the kernel's one copy. */
static bool is_better_copied(unsigned kind, const osc_rdma_access_t *access)
{
    return access->bytes >= LONG_BLOCK && NULL == access->target.type
           && NULL == (access->fetches ? access->result.type : access->origin.type)
           && !osc_rdma_record_updates(kind);
}

/* The neighbour, if it is polling, copies every other stretch while we copy the one before. */
static int copy_together(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    osc_rdma_mailbox_t *mailbox = peer->mailbox;
    const uint64_t buffer = access->fetches ? access->result.address : access->origin.address;
    int status = OMPI_SUCCESS;
    for (size_t done = 0; done < access->bytes && OMPI_SUCCESS == status;) {
        const size_t bytes = osc_rdma_min(access->bytes - done, 2 * (size_t) LARGEST_SHARE);
        const size_t half = bytes / 2;
        osc_rdma_share_t ours
            = {access->target.address + done, buffer + done, bytes, access->fetches};
        const osc_rdma_share_t theirs
            = {ours.offset + half, ours.buffer + half, bytes - half, ours.fetches};
        if (bytes >= LONG_BLOCK && osc_rdma_mailbox_is_idle(mailbox)
            && osc_rdma_mailbox_is_answered(mailbox)
            && osc_rdma_mailbox_offer(mailbox, peer, &theirs)) {
            ours.bytes = half;
        }
        leave();
        status = osc_rdma_share_copy(peer, &ours);
        enter();
        drain(peer);
        done += bytes;
    }
    return status;
}

static OSC_RDMA_OUT_OF_LINE int submit_in_parts(osc_rdma_peer_t *peer, unsigned kind,
                                                const osc_rdma_access_t *access)
{
    osc_rdma_mailbox_t *mailbox = peer->mailbox;
    if (is_better_copied(kind, access)
        || (osc_rdma_mailbox_is_idle(mailbox) && !osc_rdma_mailbox_is_answered(mailbox))) {
        drain(peer);
        return is_better_copied(kind, access) ? copy_together(peer, access)
                                              : by_copy(peer, kind, access);
    }
    osc_rdma_encoder_t encoder;
    osc_rdma_wait_t wait = wait_on(peer);
    const int status = osc_rdma_encoder_init(&encoder, kind, access);
    while (OMPI_SUCCESS == status) {
        if (NULL == mailbox->open.peer && !osc_rdma_mailbox_open(mailbox, peer)) {
            (void) osc_rdma_mailbox_advance_all();
            wait_unguarded(mailbox, &wait);
        } else if (peer == mailbox->open.peer && encode(&encoder, mailbox)) {
            break;
        } else {
            make_room(mailbox, &wait);
        }
    }
    return status;
}

OSC_RDMA_INLINE int submit(osc_rdma_peer_t *peer, unsigned kind, const osc_rdma_access_t *access)
{
    osc_rdma_mailbox_t *mailbox = peer->mailbox;
    int status = OMPI_SUCCESS;
    enter();
    if (osc_rdma_mailbox_is_idle(mailbox) && osc_rdma_mailbox_is_answered(mailbox)
        && !is_better_copied(kind, access)) {
        (void) osc_rdma_mailbox_open(mailbox, peer);
    }
    if (peer != mailbox->open.peer || !osc_rdma_encode_whole(&mailbox->batch, kind, access)) {
        status = submit_in_parts(peer, kind, access);
    }
    leave();
    return status;
}

static int mailbox_put(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    return submit(peer, OSC_RDMA_RECORD_PUT, access);
}

static int mailbox_get(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    return submit(peer, OSC_RDMA_RECORD_GET, access);
}

static int mailbox_update(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    return access->fetches ? submit(peer, OSC_RDMA_RECORD_FETCH_UPDATE, access)
                           : submit(peer, OSC_RDMA_RECORD_UPDATE, access);
}

/* Programs expect what is locally complete to arrive with no further call, and a batch that is
 * merely posted may never be claimed. So every flush is a remote one. */
static void mailbox_flush(osc_rdma_peer_t *peer, OSC_RDMA_UNUSED osc_rdma_flush_t reach)
{
    enter();
    drain(peer);
    leave();
}

static void mailbox_unlock(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    mailbox_flush(peer, OSC_RDMA_REMOTELY);
    osc_rdma_onesided_path.unlock(peer, mode);
}

static void mailbox_notify(osc_rdma_peer_t *peer, unsigned signal)
{
    if (OSC_RDMA_SIGNAL_COMPLETE == signal) {
        mailbox_flush(peer, OSC_RDMA_REMOTELY);
    }
    osc_rdma_onesided_path.notify(peer, signal);
}

static const osc_rdma_path_t mailbox_path = {
    .put = mailbox_put,
    .get = mailbox_get,
    .update = mailbox_update,
    .lock = osc_rdma_lock_acquire,
    .unlock = mailbox_unlock,
    .notify = mailbox_notify,
    .flush = mailbox_flush,
    .read_regions = osc_rdma_dynamic_read_log,
};

static osc_rdma_peer_t *peer_in(const osc_rdma_parcel_t *parcel, const osc_rdma_domain_t *domain)
{
    return NULL != parcel->peer && domain == parcel->peer->domain ? parcel->peer : NULL;
}

/* A peer of the domain for which a batch up to its mailbox's goal is unfinished. */
static osc_rdma_peer_t *first_unflushed(const osc_rdma_domain_t *domain)
{
    osc_rdma_mailbox_t *mailbox;
    OPAL_LIST_FOREACH (mailbox, &osc_rdma_outboxes.active, osc_rdma_mailbox_t) {
        osc_rdma_peer_t *peer = peer_in(&mailbox->posted, domain);
        peer = NULL != peer ? peer : peer_in(&mailbox->open, domain);
        if (NULL != peer && mailbox->finished < mailbox->flush_goal) {
            return peer;
        }
    }
    return NULL;
}

void osc_rdma_mailbox_flush_all(osc_rdma_domain_t *domain)
{
    osc_rdma_mailbox_t *mailbox;
    osc_rdma_wait_t wait = wait_on(domain->self);
    enter();
    OPAL_LIST_FOREACH (mailbox, &osc_rdma_outboxes.active, osc_rdma_mailbox_t) {
        mailbox->flush_goal = mailbox->opened;
    }
    for (osc_rdma_peer_t *peer; NULL != (peer = first_unflushed(domain));) {
        wait.rank = peer->rank;
        if (0 == osc_rdma_mailbox_advance_all()) {
            wait_unguarded(peer->mailbox, &wait);
        }
    }
    leave();
}

void osc_rdma_mailbox_connect(osc_rdma_peer_t *peer)
{
    enter();
    peer->mailbox = osc_rdma_mailbox_of(peer->neighbour);
    leave();
    if (NULL != peer->mailbox) {
        peer->path = &mailbox_path;
    }
}

static int progress(void)
{
    int events = osc_rdma_mailbox_serve();
    if (0 != opal_list_get_size(&osc_rdma_outboxes.active)
        && osc_rdma_guard_try(&osc_rdma_outboxes.guard)) {
        events += osc_rdma_mailbox_advance_all();
        leave();
    }
    return events;
}

void osc_rdma_mailbox_start(void)
{
    enter();
    if (!started) {
        OBJ_CONSTRUCT(&osc_rdma_outboxes.active, opal_list_t);
        (void) opal_progress_register(progress);
        started = true;
    }
    leave();
}

void osc_rdma_mailbox_stop(osc_rdma_domain_t *domain)
{
    /* There is something left only if the window is still in use when MPI ends. */
    osc_rdma_mailbox_flush_all(domain);
    osc_rdma_mailbox_quiesce();
}

void osc_rdma_mailbox_finalize(void)
{
    if (started) {
        (void) opal_progress_unregister(progress);
        started = false;
    }
    for (osc_rdma_mailbox_t *mailbox = osc_rdma_outboxes.all, *next = NULL; NULL != mailbox;
         mailbox = next) {
        next = mailbox->next;
        osc_rdma_fetches_free(&mailbox->batch.fetches);
        free(mailbox);
    }
    osc_rdma_outboxes = (osc_rdma_outboxes_t){0};
}
