/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts and gets: cuts each into what the device's limits and keys allow, and merges small ones.
 * Only what follows an unfinished operation is held back for that, so a call by itself never is. */
#include "common/settings.h"
#include "engine/batch.h"

enum {
    SMALL = 256,       /* bytes of a call or a block that is worth merging */
    CHEAP_COPY = 4096, /* staging this much costs less than finding a registration */
    SHORT_RUN = 8,     /* blocks */
};

typedef struct {
    osc_rdma_nic_endpoint_t *endpoint;
    osc_rdma_completion_t *completion;
    osc_rdma_walk_t walk;
    bool cannot_register;
} move_t;

bool osc_rdma_open_put_try_post(osc_rdma_nic_t *nic)
{
    osc_rdma_transfer_t *transfer = nic->open_put.transfer;
    if (NULL != transfer && OMPI_SUCCESS == osc_rdma_transfer_try_post(transfer)) {
        nic->open_put.transfer = NULL;
    }
    return NULL == nic->open_put.transfer;
}

void osc_rdma_open_put_post(osc_rdma_nic_t *nic)
{
    osc_rdma_transfer_t *transfer = nic->open_put.transfer;
    if (NULL != transfer) {
        nic->open_put.transfer = NULL;
        osc_rdma_transfer_post(transfer);
    }
}

static osc_rdma_extent_t bounds_of(const osc_rdma_walk_t *walk)
{
    return walk->target.left >= walk->remaining
               ? (osc_rdma_extent_t){walk->target.address, walk->remaining}
               : (osc_rdma_extent_t){0, UINT64_MAX};
}

void osc_rdma_nic_keep_order(osc_rdma_nic_endpoint_t *endpoint, const osc_rdma_walk_t *walk,
                             osc_rdma_work_kind_t kind)
{
    osc_rdma_nic_t *nic = endpoint->iface->nic;
    const osc_rdma_transfer_t *put = nic->open_put.transfer;
    if (NULL != put && endpoint == put->endpoint
        && osc_rdma_extents_overlap(bounds_of(walk),
                                    (osc_rdma_extent_t){put->work.address, put->work.bytes})) {
        osc_rdma_open_put_post(nic);
    }
    if (0 != endpoint->iface->batches) {
        osc_rdma_batches_make_way(endpoint, bounds_of(walk), OSC_RDMA_WORK_GET != kind,
                                  OSC_RDMA_WORK_ATOMIC != kind);
    }
}

static bool is_small_block(const move_t *move, const osc_rdma_cursor_t *local)
{
    const size_t bytes = move->walk.remaining;
    return bytes <= SMALL && move->walk.target.left >= bytes && local->left >= bytes
           && NULL == move->completion && NULL == move->endpoint->super.peer->regions;
}

static bool extends(const osc_rdma_open_put_t *open, const move_t *move)
{
    const osc_rdma_transfer_t *put = open->transfer;
    return NULL != put && move->endpoint == put->endpoint
           && move->walk.target.address == put->work.address + put->work.bytes
           && put->work.bytes + move->walk.remaining <= open->room;
}

/* Puts that follow on from each other grow in one stage, which any progress posts. */
static bool merge_put(move_t *move)
{
    osc_rdma_nic_endpoint_t *endpoint = move->endpoint;
    osc_rdma_nic_t *nic = endpoint->iface->nic;
    const uint64_t address = move->walk.target.address;
    const size_t bytes = move->walk.remaining;
    const size_t room = osc_rdma_min(nic->large_stage, nic->device->put_limit);
    const bool follows = address == endpoint->put_end && 0 != endpoint->in_flight;
    endpoint->put_end = address + bytes;
    if (!follows || bytes > room) {
        return false;
    }
    if (!extends(&nic->open_put, move)) {
        osc_rdma_open_put_post(nic);
        osc_rdma_transfer_t *transfer = osc_rdma_transfer_begin(endpoint, OSC_RDMA_WORK_PUT, room);
        (void) osc_rdma_transfer_aim(transfer, address);
        transfer->work.bytes = 0;
        while (NULL != nic->open_put.transfer) { /* another thread's, from while we waited */
            osc_rdma_open_put_post(nic);
        }
        osc_rdma_transfer_track(transfer, false, NULL);
        nic->open_put = (osc_rdma_open_put_t){transfer, room};
        OSC_RDMA_POKE(&nic->has_work, true);
    }
    osc_rdma_work_t *work = &nic->open_put.transfer->work;
    osc_rdma_move((char *) work->local + work->bytes, (const void *) move->walk.origin.address,
                  bytes);
    work->bytes += bytes;
    return true;
}

/* Users raise osc_rdma_buffer_size where registering is slow. */
static size_t largest_staged(const osc_rdma_nic_t *nic)
{
    if (!nic->device->registers_local) {
        return OSC_RDMA_SMALL_STAGE;
    }
    return nic->large_stage > OSC_RDMA_DEFAULT_BUFFER ? nic->large_stage
                                                      : osc_rdma_min(nic->large_stage, CHEAP_COPY);
}

/* Has the transfer use the program's own memory, if that is possible and beats a copy. */
static bool use_in_place(move_t *move, osc_rdma_transfer_t *transfer, osc_rdma_cursor_t *local,
                         size_t bytes)
{
    osc_rdma_device_t *device = transfer->nic->device;
    if (bytes <= largest_staged(transfer->nic) || move->cannot_register) {
        return false;
    }
    if (device->registers_local) {
        transfer->registration
            = device->driver.register_memory(device, (osc_rdma_extent_t){local->address, bytes},
                                             false, OSC_RDMA_WORK_GET == transfer->work.kind);
        move->cannot_register = NULL == transfer->registration;
    }
    if (move->cannot_register) {
        return false;
    }
    transfer->work.local = (void *) local->address;
    transfer->work.bytes = bytes;
    transfer->work.registration = transfer->registration;
    osc_rdma_cursor_advance(local, bytes);
    osc_rdma_cursor_advance(&move->walk.target, bytes);
    move->walk.remaining -= bytes;
    return true;
}

static void give_stage(osc_rdma_transfer_t *transfer, size_t bytes)
{
    const osc_rdma_peer_t *peer = transfer->endpoint->super.peer;
    osc_rdma_wait_t wait = osc_rdma_wait(peer->context, "a staging buffer to reach", peer->rank);
    osc_rdma_stage_t *stage;
    while (NULL == (stage = osc_rdma_stage_try(transfer->nic, bytes))) {
        osc_rdma_nic_wait(transfer->nic, &wait);
    }
    osc_rdma_transfer_use_stage(transfer, stage, 0);
    osc_rdma_stage_release(transfer->nic, stage);
    transfer->work.bytes = bytes;
}

static void put_some(move_t *move, osc_rdma_transfer_t *transfer, size_t room)
{
    osc_rdma_walk_t *walk = &move->walk;
    const osc_rdma_nic_t *nic = transfer->nic;
    size_t bytes = osc_rdma_min(osc_rdma_min(walk->target.left, walk->remaining),
                                osc_rdma_min(room, nic->device->put_limit));
    const bool in_place
        = use_in_place(move, transfer, &walk->origin, osc_rdma_min(bytes, walk->origin.left));
    if (!in_place) {
        bytes = osc_rdma_min(bytes, nic->large_stage);
        give_stage(transfer, bytes);
        osc_rdma_pack(transfer->work.local, &walk->origin, bytes);
        osc_rdma_cursor_advance(&walk->target, bytes);
        walk->remaining -= bytes;
    }
    transfer->must_arrive
        = NULL != move->completion && move->endpoint->super.peer->context->lenient;
    osc_rdma_transfer_track(transfer, in_place,
                            in_place || transfer->must_arrive ? move->completion : NULL);
}

/* Reads a run with its gaps, widened to the NIC's alignment, into a stage. */
static void get_staged(move_t *move, osc_rdma_transfer_t *transfer, size_t room)
{
    const osc_rdma_nic_t *nic = transfer->nic;
    osc_rdma_cursor_t *target = &move->walk.target;
    const size_t alignment = nic->device->get_alignment;
    const size_t skew = target->address & (alignment - 1);
    room = osc_rdma_min(osc_rdma_min(nic->large_stage, nic->device->get_limit - skew), room);
    size_t most = osc_rdma_min(osc_rdma_min(target->left, move->walk.remaining), room);
    if (most == target->length && 0 != target->blocks && target->stride > 0
        && (size_t) target->stride <= most + OSC_RDMA_CHEAP_GAP) {
        most = osc_rdma_min(move->walk.remaining,
                            ((room - most) / (size_t) target->stride + 1) * most);
    }
    osc_rdma_run_t run = osc_rdma_cursor_take(target, most);
    transfer->work.address -= skew;
    give_stage(transfer, OPAL_ALIGN(skew + (run.count - 1) * (size_t) run.stride + run.length,
                                    alignment, size_t));
    run.address = (uintptr_t) transfer->work.local + skew;
    osc_rdma_transfer_deliver_run(transfer, run, &move->walk.result);
    move->walk.remaining -= run.count * run.length;
}

static void get_some(move_t *move, osc_rdma_transfer_t *transfer, size_t room)
{
    osc_rdma_walk_t *walk = &move->walk;
    const osc_rdma_device_t *device = transfer->nic->device;
    const size_t bytes
        = osc_rdma_min(osc_rdma_min(walk->target.left, walk->result.left),
                       osc_rdma_min(osc_rdma_min(walk->remaining, room), device->get_limit));
    if (0 != ((walk->target.address | walk->result.address) & (device->get_alignment - 1))
        || !use_in_place(move, transfer, &walk->result,
                         OPAL_DOWN_ALIGN(bytes, device->get_alignment, size_t))) {
        get_staged(move, transfer, room);
    }
    osc_rdma_transfer_track(transfer, true, move->completion);
}

static int move_all(move_t *move, osc_rdma_work_kind_t kind)
{
    while (0 != move->walk.remaining) {
        osc_rdma_transfer_t *transfer = osc_rdma_transfer_begin(move->endpoint, kind, 0);
        const size_t room = osc_rdma_transfer_aim(transfer, move->walk.target.address);
        if (0 == room) {
            osc_rdma_transfer_cancel(transfer);
            return OMPI_ERR_RMA_RANGE;
        }
        (OSC_RDMA_WORK_PUT == kind ? put_some : get_some)(move, transfer, room);
        osc_rdma_transfer_post(transfer);
    }
    return OMPI_SUCCESS;
}

/* Returns with the lock. */
static osc_rdma_nic_t *begin_move(move_t *move, osc_rdma_endpoint_t *super,
                                  const osc_rdma_access_t *access)
{
    osc_rdma_nic_endpoint_t *endpoint = osc_rdma_nic_endpoint(super);
    move->endpoint = endpoint;
    move->completion = access->completion;
    move->cannot_register = false;
    osc_rdma_walk_begin(&move->walk, access, endpoint->base);
    osc_rdma_thread_lock(&endpoint->iface->nic->lock);
    if (super->peer->context->lenient) {
        osc_rdma_nic_keep_order(endpoint, &move->walk,
                                access->fetches ? OSC_RDMA_WORK_GET : OSC_RDMA_WORK_PUT);
    }
    return endpoint->iface->nic;
}

int osc_rdma_nic_put(osc_rdma_endpoint_t *super, const osc_rdma_access_t *access)
{
    move_t move;
    osc_rdma_nic_t *nic = begin_move(&move, super, access);
    const int status = is_small_block(&move, &move.walk.origin) && merge_put(&move)
                           ? OMPI_SUCCESS
                           : move_all(&move, OSC_RDMA_WORK_PUT);
    osc_rdma_thread_unlock(&nic->lock);
    return status;
}

/* Such as the type of an index list, whose blocks may lie close together in any order. */
static bool is_scattered(const move_t *move)
{
    const osc_rdma_cursor_t *target = &move->walk.target;
    return NULL != target->type && target->length <= SMALL && target->blocks < SHORT_RUN
           && NULL == move->endpoint->super.peer->regions;
}

int osc_rdma_nic_get(osc_rdma_endpoint_t *super, const osc_rdma_access_t *access)
{
    const osc_rdma_batch_class_t gets = {.kind = OSC_RDMA_GETS, .unopposed = true};
    osc_rdma_nic_endpoint_t *endpoint = osc_rdma_nic_endpoint(super);
    move_t move;
    int status = OMPI_SUCCESS;
    osc_rdma_nic_t *nic = begin_move(&move, super, access);
    if (is_scattered(&move)) {
        osc_rdma_batch_add(endpoint, gets, &move.walk, access, false);
        osc_rdma_batch_start_gets(endpoint);
    } else if ((0 != endpoint->in_flight || NULL != endpoint->gets)
               && is_small_block(&move, &move.walk.result)) {
        osc_rdma_batch_add(endpoint, gets, &move.walk, access, false);
    } else {
        status = move_all(&move, OSC_RDMA_WORK_GET);
    }
    osc_rdma_thread_unlock(&nic->lock);
    return status;
}
