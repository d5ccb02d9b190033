/* SPDX-License-Identifier: BSD-3-Clause */
/* The path interface by messages. */
#include "path/message/link.h"
#include "path/wait.h"

opal_list_t osc_rdma_pending_locks;

/* One step of a wait by a holder of the guard, which replies need. */
static void wait_unguarded(const osc_rdma_link_t *link, osc_rdma_wait_t *wait)
{
    wait->rank = link->peer->rank;
    wait->what = NULL != link->locking.list ? "the lock on" : "an answer from";
    wait->holder = osc_rdma_lock_writer(link->blocking_word);
    wait->readers = osc_rdma_lock_readers(link->blocking_word);
    wait->outstanding = link->sent - link->acknowledged;
    osc_rdma_guard_leave(&osc_rdma_message_guard);
    osc_rdma_wait_step(wait);
    osc_rdma_guard_enter(&osc_rdma_message_guard);
}

static osc_rdma_wait_t wait_on(const osc_rdma_domain_t *domain)
{
    return osc_rdma_wait(domain, NULL, -1);
}

static bool has_room(osc_rdma_link_t *link)
{
    return NULL != link->staging
           || (osc_rdma_outbox_has_credit(link) && osc_rdma_outbox_open(link));
}

/* After a record did not fit: sends what there is or, with nothing to send, waits for replies. */
static void make_room(osc_rdma_link_t *link, osc_rdma_wait_t *wait)
{
    if (!osc_rdma_outbox_ship(link, false)) {
        osc_rdma_outbox_ask(link,
                            link->acknowledged + 1 <= link->sent ? link->acknowledged + 1 : 0);
        wait_unguarded(link, wait);
    }
}

static OSC_RDMA_OUT_OF_LINE int submit_in_parts(osc_rdma_link_t *link, unsigned kind,
                                                const osc_rdma_access_t *access)
{
    osc_rdma_encoder_t encoder;
    osc_rdma_wait_t wait = wait_on(link->peer->domain);
    const int status = osc_rdma_encoder_init(&encoder, kind, access);
    while (OMPI_SUCCESS == status && 0 != encoder.remaining) {
        if (osc_rdma_outbox_has_credit(link) && osc_rdma_outbox_stream(link, &encoder)) {
            continue;
        }
        if (!has_room(link) || !osc_rdma_encode(&encoder, &link->batch)) {
            make_room(link, &wait);
        }
    }
    return status;
}

OSC_RDMA_INLINE int submit(osc_rdma_peer_t *peer, unsigned kind, const osc_rdma_access_t *access)
{
    int status = OMPI_SUCCESS;
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    if (!osc_rdma_encode_whole(&peer->link->batch, kind, access)) {
        status = submit_in_parts(peer->link, kind, access);
    }
    osc_rdma_guard_leave(&osc_rdma_message_guard);
    return status;
}

static int message_put(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    return submit(peer, OSC_RDMA_RECORD_PUT, access);
}

static int message_get(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    return submit(peer, OSC_RDMA_RECORD_GET, access);
}

static int message_update(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    return access->fetches ? submit(peer, OSC_RDMA_RECORD_FETCH_UPDATE, access)
                           : submit(peer, OSC_RDMA_RECORD_UPDATE, access);
}

/* Needs no credit: what holds the credit may be waiting for this very unlock. */
static void append_control(osc_rdma_link_t *link, osc_rdma_record_kind_t kind,
                           osc_rdma_lock_mode_t mode)
{
    const osc_rdma_record_t record = {.kind = (uint8_t) kind, .op = (uint8_t) mode};
    if ((size_t) (link->batch.end - link->batch.next) < sizeof record) {
        (void) osc_rdma_outbox_ship(link, false);
        if (!osc_rdma_outbox_open(link)) {
            osc_rdma_abort("out of memory for a message to rank %d", link->peer->rank);
        }
    }
    memcpy(link->batch.next, &record, sizeof record);
    link->batch.next += sizeof record;
}

static void message_lock(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    osc_rdma_link_t *link = peer->link;
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    append_control(link, OSC_RDMA_RECORD_LOCK, mode);
    link->lock_request = link->sent + 1;
    link->blocks_before_lock = link->batch.blocks;
    link->locker = pthread_self();
    osc_rdma_hook_join(&link->locking, &osc_rdma_pending_locks);
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

static void message_unlock(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    append_control(peer->link, OSC_RDMA_RECORD_UNLOCK, mode);
    (void) osc_rdma_outbox_ship(peer->link, true);
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

static void message_notify(osc_rdma_peer_t *peer, unsigned signal)
{
    osc_rdma_link_t *link = peer->link;
    osc_rdma_wait_t wait = wait_on(peer->domain);
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    osc_rdma_outbox_signal(
        link, (osc_rdma_record_t){.kind = OSC_RDMA_RECORD_NOTIFY, .op = (uint8_t) signal});
    /* The peer waits for this, and we may not be back in MPI for long. A post must not block. */
    while (OSC_RDMA_SIGNAL_POST != signal && 0 != OSC_RDMA_LOAD(&link->in_transit)) {
        wait_unguarded(link, &wait);
    }
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

/* The goals keep a thread from waiting on what other threads issue meanwhile. */
static void start_flush(osc_rdma_link_t *link, osc_rdma_flush_t reach)
{
    link->fetch_goal = link->batch.fetches.requested;
    if (OSC_RDMA_REMOTELY == reach) {
        osc_rdma_outbox_ask(link, link->must_finish);
        link->flush_goal = link->must_finish;
    } else {
        /* Programs expect what is locally complete to arrive with no further call. */
        (void) osc_rdma_outbox_ship(link, false);
    }
}

static bool is_flushed(const osc_rdma_link_t *link, osc_rdma_flush_t reach)
{
    return OSC_RDMA_REMOTELY == reach ? link->acknowledged >= link->flush_goal
                                      : link->batch.fetches.received >= link->fetch_goal;
}

static void flush_link(osc_rdma_link_t *link, osc_rdma_flush_t reach)
{
    osc_rdma_wait_t wait = wait_on(link->peer->domain);
    start_flush(link, reach);
    const uint64_t *progress
        = OSC_RDMA_REMOTELY == reach ? &link->acknowledged : &link->batch.fetches.received;
    const uint64_t goal = OSC_RDMA_REMOTELY == reach ? link->flush_goal : link->fetch_goal;
    while (*progress < goal) {
        wait_unguarded(link, &wait);
    }
}

static void message_flush(osc_rdma_peer_t *peer, osc_rdma_flush_t reach)
{
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    flush_link(peer->link, reach);
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

static bool is_own_lock(const osc_rdma_link_t *link)
{
    return !osc_rdma_host_is_multithreaded() || pthread_equal(link->locker, pthread_self());
}

/* Its holder may be waiting for a lock that this thread holds. */
static bool is_only_another_threads_lock(const osc_rdma_link_t *link)
{
    return NULL != link->locking.list && link->batch.blocks == link->blocks_before_lock
           && !is_own_lock(link);
}

void osc_rdma_message_start_flush_all(osc_rdma_domain_t *domain, osc_rdma_flush_t reach)
{
    osc_rdma_hook_t *hook;
    osc_rdma_hook_t *next;
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    OPAL_LIST_FOREACH_SAFE (hook, next, &domain->busy_links, osc_rdma_hook_t) {
        if (!is_only_another_threads_lock(hook->link)) {
            start_flush(hook->link, reach);
        }
    }
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

static osc_rdma_link_t *first_unflushed(osc_rdma_domain_t *domain, osc_rdma_flush_t reach)
{
    osc_rdma_hook_t *hook;
    OPAL_LIST_FOREACH (hook, &domain->busy_links, osc_rdma_hook_t) {
        if (!is_flushed(hook->link, reach) && !is_only_another_threads_lock(hook->link)) {
            return hook->link;
        }
    }
    return NULL;
}

void osc_rdma_message_finish_flush_all(osc_rdma_domain_t *domain, osc_rdma_flush_t reach)
{
    osc_rdma_wait_t wait = wait_on(domain);
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    for (osc_rdma_link_t *link; NULL != (link = first_unflushed(domain, reach));) {
        wait_unguarded(link, &wait);
    }
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

static osc_rdma_link_t *own_pending_lock(void)
{
    osc_rdma_hook_t *hook;
    OPAL_LIST_FOREACH (hook, &osc_rdma_pending_locks, osc_rdma_hook_t) {
        if (is_own_lock(hook->link)) {
            return hook->link;
        }
    }
    return NULL;
}

void osc_rdma_message_await_pending_locks(void)
{
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    for (osc_rdma_link_t *link; NULL != (link = own_pending_lock());) {
        flush_link(link, OSC_RDMA_REMOTELY);
    }
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

static int message_read_regions(osc_rdma_peer_t *peer, uint64_t position,
                                osc_rdma_region_page_t *page)
{
    osc_rdma_link_t *link = peer->link;
    osc_rdma_wait_t wait = wait_on(peer->domain);
    const osc_rdma_access_t access
        = {.target.address = position, .result.address = (uintptr_t) page, .bytes = sizeof *page};
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    while (!has_room(link)
           || !osc_rdma_encode_whole(&link->batch, OSC_RDMA_RECORD_REGIONS, &access)) {
        make_room(link, &wait);
    }
    flush_link(link, OSC_RDMA_LOCALLY);
    osc_rdma_guard_leave(&osc_rdma_message_guard);
    return OMPI_SUCCESS;
}

const osc_rdma_path_t osc_rdma_message_path = {
    .put = message_put,
    .get = message_get,
    .update = message_update,
    .lock = message_lock,
    .unlock = message_unlock,
    .notify = message_notify,
    .flush = message_flush,
    .read_regions = message_read_regions,
};
