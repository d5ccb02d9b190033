/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/copy/origin.h"

#include "common/wait.h"
#include "compat/memory_checker.h"
#include "protocol/lock.h"
#include "protocol/region_cache.h"
#include "protocol/signal.h"
#include "transport/copy/cross.h"
#include "transport/copy/outbox.h"

enum {
    LONG_OPERAND = 1024,
    LONG_BLOCK = 16 * 1024,
    LARGEST_HALF = 1024 * 1024, /* keeps a target from its own work for some 100 microseconds */
};

static osc_rdma_thread_lock_t *const lock = &osc_rdma_outboxes.lock;

OSC_RDMA_INLINE osc_rdma_outbox_t *outbox_of(const osc_rdma_peer_t *peer)
{
    return &osc_rdma_neighbour_of(peer)->outbox;
}

static osc_rdma_wait_t wait_on(const osc_rdma_peer_t *peer)
{
    return osc_rdma_wait(peer->context, "a batch of operations on", peer->rank);
}

static void wait_step(const osc_rdma_outbox_t *outbox, osc_rdma_wait_t *wait)
{
    wait->outstanding = outbox->opened - outbox->finished;
    osc_rdma_wait_unlocked(wait, lock);
}

/* Waits for the batches so far, of whichever window, but not for those that other threads add. */
static void drain(const osc_rdma_peer_t *peer)
{
    osc_rdma_outbox_t *outbox = outbox_of(peer);
    const uint64_t goal = outbox->opened;
    osc_rdma_wait_t wait = wait_on(peer);
    while (outbox->finished < goal) {
        if (0 == osc_rdma_outbox_advance(outbox)) {
            wait_step(outbox, &wait);
        }
    }
}

/* A long operand goes in whole batches: posting costs as much as copying some kilobytes. */
static bool encode(osc_rdma_encoder_t *encoder, osc_rdma_outbox_t *outbox)
{
    if (encoder->remaining >= LONG_OPERAND) {
        (void) osc_rdma_outbox_grow(outbox, encoder->remaining);
    }
    return osc_rdma_encode(encoder, &outbox->batch);
}

/* While we can still fill, nothing is taken back: a neighbour that shares our core has had no
 * chance to claim it. */
static void make_room(osc_rdma_outbox_t *outbox, osc_rdma_wait_t *wait)
{
    const bool grown = osc_rdma_outbox_grow(outbox, 0);
    if (!grown || osc_rdma_outbox_is_heeded(outbox->open_peer)) {
        (void) osc_rdma_outbox_advance(outbox);
    }
    if (!grown && NULL != outbox->open_peer) {
        wait_step(outbox, wait);
    }
}

static OSC_RDMA_OUT_OF_LINE int submit_in_parts(osc_rdma_peer_t *peer, unsigned kind,
                                                const osc_rdma_access_t *access)
{
    osc_rdma_outbox_t *outbox = outbox_of(peer);
    osc_rdma_encoder_t encoder;
    osc_rdma_wait_t wait = wait_on(peer);
    const int status = osc_rdma_encoder_init(&encoder, kind, access);
    while (OMPI_SUCCESS == status) {
        if (NULL == outbox->open_peer && !osc_rdma_outbox_open(peer)) {
            if (0 == osc_rdma_outboxes_advance()) {
                wait_step(outbox, &wait);
            }
        } else if (peer == outbox->open_peer && encode(&encoder, outbox)) {
            break;
        } else {
            make_room(outbox, &wait);
        }
    }
    return status;
}

OSC_RDMA_INLINE int submit(osc_rdma_peer_t *peer, unsigned kind, const osc_rdma_access_t *access)
{
    osc_rdma_outbox_t *outbox = outbox_of(peer);
    int status = OMPI_SUCCESS;
    osc_rdma_thread_lock(lock);
    if (NULL == outbox->open_peer) {
        (void) osc_rdma_outbox_open(peer);
    }
    if (peer != outbox->open_peer || !osc_rdma_encode_whole(&outbox->batch, kind, access)) {
        status = submit_in_parts(peer, kind, access);
    }
    osc_rdma_thread_unlock(lock);
    return status;
}

static int copy_part(osc_rdma_peer_t *peer, const osc_rdma_split_copy_t *part)
{
    osc_rdma_thread_unlock(lock);
    const int status
        = osc_rdma_cross_copy(osc_rdma_neighbour_of(peer), !part->fetches, part->buffer,
                              (osc_rdma_extent_t){peer->control->base + part->offset, part->bytes});
    osc_rdma_thread_lock(lock);
    return status;
}

/* The neighbour, if it is polling, copies the second half while we copy the first. */
static int copy_together(osc_rdma_peer_t *peer, osc_rdma_split_copy_t ours)
{
    const size_t half = ours.bytes / 2;
    const osc_rdma_split_copy_t theirs
        = {ours.offset + half, ours.buffer + half, ours.bytes - half, ours.fetches};
    bool done = false;
    if (ours.bytes < LONG_BLOCK || !osc_rdma_outbox_is_idle(outbox_of(peer))
        || !osc_rdma_outbox_is_heeded(peer)) {
        return copy_part(peer, &ours);
    }
    osc_rdma_outbox_offer(peer, &theirs, &done);
    ours.bytes = half;
    const int status = copy_part(peer, &ours);
    drain(peer);
    if (done && theirs.fetches) {
        OSC_RDMA_WRITTEN_ELSEWHERE(theirs.buffer, theirs.bytes);
    }
    return OMPI_SUCCESS != status || done ? status : copy_part(peer, &theirs);
}

static int copy_block(osc_rdma_peer_t *peer, const osc_rdma_access_t *access, uint64_t buffer)
{
    int status = OMPI_SUCCESS;
    for (size_t done = 0, bytes; done < access->bytes && OMPI_SUCCESS == status; done += bytes) {
        bytes = osc_rdma_min(access->bytes - done, 2 * (size_t) LARGEST_HALF);
        status
            = copy_together(peer, (osc_rdma_split_copy_t){access->target.address + done,
                                                          buffer + done, bytes, access->fetches});
    }
    return status;
}

static bool starts_with_long_block(const osc_rdma_buffer_t *buffer, size_t bytes)
{
    osc_rdma_cursor_t cursor;
    osc_rdma_cursor_over(&cursor, buffer, 0, bytes);
    return cursor.left >= LONG_OPERAND;
}

/* A batch moves every byte from one core's cache to another's, which between sockets is several
 * times slower than the kernel's one copy. For a neighbour that is away it only adds copies.
 * Returns OMPI_ERR_BUFFER where a batch must serve after all. */
static OSC_RDMA_OUT_OF_LINE int try_without_batch(osc_rdma_peer_t *peer,
                                                  const osc_rdma_access_t *access)
{
    const osc_rdma_buffer_t *ours = access->fetches ? &access->result : &access->origin;
    int status = OMPI_ERR_BUFFER;
    if (OSC_RDMA_PEEK(&osc_rdma_neighbour_of(peer)->refuses_copies)) {
        return status;
    }
    osc_rdma_thread_lock(lock);
    if (access->bytes >= LONG_BLOCK && NULL == access->target.type && NULL == ours->type) {
        drain(peer);
        status = copy_block(peer, access, ours->address);
    }
    const bool is_away = OMPI_ERR_BUFFER == status && osc_rdma_outbox_is_idle(outbox_of(peer))
                         && !osc_rdma_outbox_is_heeded(peer);
    osc_rdma_thread_unlock(lock);
    return is_away && starts_with_long_block(&access->target, access->bytes)
                   && starts_with_long_block(ours, access->bytes)
               ? osc_rdma_cross_copy_access(peer, access)
               : status;
}

OSC_RDMA_INLINE int move(osc_rdma_peer_t *peer, unsigned kind, const osc_rdma_access_t *access)
{
    const int status
        = access->bytes >= LONG_OPERAND ? try_without_batch(peer, access) : OMPI_ERR_BUFFER;
    return OMPI_ERR_BUFFER == status ? submit(peer, kind, access) : status;
}

static int put(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    return move(endpoint->peer, OSC_RDMA_RECORD_PUT, access);
}

static int get(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    return move(endpoint->peer, OSC_RDMA_RECORD_GET, access);
}

static int accumulate(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    osc_rdma_context_t *context = endpoint->peer->context;
    osc_rdma_count(context, &context->counters.locked_accumulates, 1);
    return access->fetches ? submit(endpoint->peer, OSC_RDMA_RECORD_GET_ACCUMULATE, access)
                           : submit(endpoint->peer, OSC_RDMA_RECORD_ACCUMULATE, access);
}

/* Operands have been copied. But a batch that is merely posted may never be claimed, so it does not
 * count as sent. */
static bool must_drain(const osc_rdma_outbox_t *outbox, osc_rdma_scope_t scope)
{
    return OSC_RDMA_LOCAL != scope
           || outbox->batch.fetches.requested != outbox->batch.fetches.received;
}

static void flush(osc_rdma_endpoint_t *endpoint, osc_rdma_scope_t scope)
{
    osc_rdma_thread_lock(lock);
    if (must_drain(outbox_of(endpoint->peer), scope)) {
        drain(endpoint->peer);
    }
    osc_rdma_thread_unlock(lock);
}

/* A peer of the window for which a batch up to its outbox's goal is unfinished. */
static osc_rdma_peer_t *first_unflushed(const osc_rdma_context_t *context)
{
    osc_rdma_outbox_t *outbox;
    OPAL_LIST_FOREACH (outbox, &osc_rdma_outboxes.active, osc_rdma_outbox_t) {
        osc_rdma_peer_t *peers[] = {outbox->sealed.peer, outbox->open_peer};
        for (size_t i = 0; i < OSC_RDMA_LENGTH(peers) && outbox->finished < outbox->flush_goal;
             i++) {
            if (NULL != peers[i] && context == peers[i]->context) {
                return peers[i];
            }
        }
    }
    return NULL;
}

void osc_rdma_copy_flush_all(osc_rdma_iface_t *iface, osc_rdma_scope_t scope)
{
    if (!OSC_RDMA_LOAD(&osc_rdma_outboxes.any_active)) {
        return;
    }
    osc_rdma_outbox_t *outbox;
    osc_rdma_outbox_t *next;
    osc_rdma_thread_lock(lock);
    OPAL_LIST_FOREACH_SAFE (outbox, next, &osc_rdma_outboxes.active, osc_rdma_outbox_t) {
        if (must_drain(outbox, scope)) {
            outbox->flush_goal = outbox->opened;
            (void) osc_rdma_outbox_advance(outbox); /* so that all neighbours work at once */
        }
    }
    for (osc_rdma_peer_t *peer; NULL != (peer = first_unflushed(iface->context));) {
        drain(peer);
    }
    osc_rdma_thread_unlock(lock);
}

static int read_log(osc_rdma_endpoint_t *endpoint, osc_rdma_extent_t remote,
                    OSC_RDMA_UNUSED const void *key, void *local)
{
    return osc_rdma_cross_copy(osc_rdma_neighbour_of(endpoint->peer), false, (uintptr_t) local,
                               remote);
}

static bool must_ask_for_regions(const osc_rdma_peer_t *peer)
{
    return OSC_RDMA_PEEK(&osc_rdma_neighbour_of(peer)->refuses_copies) && peer->context->may_send;
}

static int sync_regions(osc_rdma_endpoint_t *endpoint)
{
    const int status = must_ask_for_regions(endpoint->peer)
                           ? OMPI_ERR_BUFFER
                           : osc_rdma_region_cache_follow_log(endpoint, read_log);
    return must_ask_for_regions(endpoint->peer) ? osc_rdma_region_cache_expire(endpoint) : status;
}

static int find_region(osc_rdma_endpoint_t *endpoint, uint64_t address, osc_rdma_extent_t *region)
{
    osc_rdma_access_t access;
    if (!must_ask_for_regions(endpoint->peer)) {
        return OMPI_ERR_RMA_RANGE;
    }
    *region = (osc_rdma_extent_t){0};
    osc_rdma_access_of_block(&access, address, NULL, region, sizeof *region);
    const int status = submit(endpoint->peer, OSC_RDMA_RECORD_REGION, &access);
    flush(endpoint, OSC_RDMA_LOCAL);
    return status;
}

static void disconnect(osc_rdma_endpoint_t *endpoint)
{
    free(endpoint);
}

const osc_rdma_endpoint_ops_t osc_rdma_copy_endpoint_ops = {
    .put = put,
    .get = get,
    .accumulate = accumulate,
    .flush = flush,
    .lock = osc_rdma_lock_by_atomics,
    .unlock = osc_rdma_unlock_by_atomics,
    .notify = osc_rdma_notify_by_atomics,
    .sync_regions = sync_regions,
    .find_region = find_region,
    .disconnect = disconnect,
};
