/* SPDX-License-Identifier: BSD-3-Clause */
/* One network operation, from taking its resources to giving them back. */
#include "compat/memory_checker.h"
#include "compat/runtime.h"
#include "engine/nic.h"
#include "protocol/regions.h"

osc_rdma_stage_t *osc_rdma_stage_try(osc_rdma_nic_t *nic, size_t bytes)
{
    assert(osc_rdma_holds(&nic->lock));
    assert(bytes <= osc_rdma_max(nic->large_stage + 2 * OSC_RDMA_LARGEST_GET_ALIGNMENT,
                                 OSC_RDMA_SMALL_STAGE));
    osc_rdma_stage_t *stage = (osc_rdma_stage_t *) opal_list_remove_first(
        &nic->free_stages[bytes > OSC_RDMA_SMALL_STAGE]);
    if (NULL != stage) {
        stage->users = 1;
    }
    return stage;
}

void osc_rdma_stage_release(osc_rdma_nic_t *nic, osc_rdma_stage_t *stage)
{
    assert(stage->users > 0);
    if (0 == --stage->users) {
        opal_list_prepend(&nic->free_stages[stage->large], &stage->item);
    }
}

static void on_done(osc_rdma_work_t *work)
{
    osc_rdma_transfer_t *transfer = OSC_RDMA_CONTAINER(work, osc_rdma_transfer_t, work);
    opal_lifo_push(&transfer->nic->ended, &transfer->item.super);
}

static osc_rdma_transfer_t *new_transfer(osc_rdma_nic_t *nic, osc_rdma_work_kind_t kind)
{
    assert(osc_rdma_holds(&nic->lock));
    osc_rdma_transfer_t *transfer = (osc_rdma_transfer_t *) opal_free_list_get_st(&nic->transfers);
    if (NULL != transfer) {
        transfer->work = (osc_rdma_work_t){.done = on_done, .kind = kind};
        transfer->nic = nic;
        transfer->endpoint = NULL;
        transfer->ticket = 0;
        transfer->uses_buffer = transfer->must_arrive = transfer->owns_key = false;
        transfer->completion = NULL;
        transfer->stage = NULL;
        transfer->registration = NULL;
        transfer->then = NULL;
    }
    return transfer;
}

osc_rdma_transfer_t *osc_rdma_transfer_try(osc_rdma_nic_endpoint_t *endpoint,
                                           osc_rdma_work_kind_t kind)
{
    osc_rdma_transfer_t *transfer = new_transfer(endpoint->iface->nic, kind);
    if (NULL != transfer) {
        transfer->endpoint = endpoint;
        transfer->work.rank = endpoint->super.peer->rank;
        transfer->work.connection = endpoint->connection;
    }
    return transfer;
}

void osc_rdma_transfer_use_stage(osc_rdma_transfer_t *transfer, osc_rdma_stage_t *stage,
                                 size_t offset)
{
    stage->users++;
    transfer->stage = stage;
    transfer->work.local = stage->bytes + offset;
    transfer->work.registration = transfer->nic->pool_registration;
}

osc_rdma_transfer_t *osc_rdma_transfer_try_staged(osc_rdma_nic_endpoint_t *endpoint,
                                                  osc_rdma_work_kind_t kind, size_t bytes)
{
    if (0 == bytes) {
        return osc_rdma_transfer_try(endpoint, kind);
    }
    osc_rdma_nic_t *nic = endpoint->iface->nic;
    osc_rdma_stage_t *stage = osc_rdma_stage_try(nic, bytes);
    osc_rdma_transfer_t *transfer = NULL != stage ? osc_rdma_transfer_try(endpoint, kind) : NULL;
    if (NULL != transfer) {
        osc_rdma_transfer_use_stage(transfer, stage, 0);
        transfer->work.bytes = bytes;
    }
    if (NULL != stage) {
        osc_rdma_stage_release(nic, stage);
    }
    return transfer;
}

osc_rdma_transfer_t *osc_rdma_transfer_begin(osc_rdma_nic_endpoint_t *endpoint,
                                             osc_rdma_work_kind_t kind, size_t bytes)
{
    const osc_rdma_peer_t *peer = endpoint->super.peer;
    osc_rdma_wait_t wait = osc_rdma_wait(peer->context, "a staging buffer to reach", peer->rank);
    osc_rdma_transfer_t *transfer;
    while (NULL == (transfer = osc_rdma_transfer_try_staged(endpoint, kind, bytes))) {
        wait.outstanding = opal_list_get_size(&endpoint->iface->in_flight);
        osc_rdma_nic_wait(endpoint->iface->nic, &wait);
    }
    return transfer;
}

/* The region may leave the cache before the transfer ends, so it has its own copy of the key. */
static void open_own_key(osc_rdma_transfer_t *transfer)
{
    osc_rdma_device_t *device = transfer->nic->device;
    transfer->owns_key = NULL != device->driver.open_key;
    transfer->work.key
        = transfer->owns_key
              ? device->driver.open_key(device, transfer->work.connection, transfer->packed_key)
              : transfer->packed_key;
}

void osc_rdma_transfer_use_key(osc_rdma_transfer_t *transfer, const void *packed)
{
    if (transfer->nic->device->needs_keys) {
        memcpy(transfer->packed_key, packed, transfer->endpoint->iface->super.key_bytes);
        open_own_key(transfer);
    }
}

size_t osc_rdma_transfer_aim(osc_rdma_transfer_t *transfer, uint64_t address)
{
    osc_rdma_regions_t *regions = transfer->endpoint->super.peer->regions;
    osc_rdma_extent_t region;
    transfer->work.address = address;
    transfer->work.key = transfer->endpoint->data_key;
    if (NULL == regions || !transfer->nic->device->needs_keys) {
        return SIZE_MAX;
    }
    if (!osc_rdma_regions_lookup(regions, address, &region, transfer->packed_key)) {
        return 0;
    }
    open_own_key(transfer);
    return region.base + region.size - address;
}

void osc_rdma_transfer_aim_at_control(osc_rdma_transfer_t *transfer, size_t word)
{
    transfer->work.address = transfer->endpoint->control + word;
    transfer->work.key = transfer->endpoint->control_key;
}

void osc_rdma_transfer_track(osc_rdma_transfer_t *transfer, bool uses_buffer,
                             osc_rdma_completion_t *completion)
{
    osc_rdma_nic_endpoint_t *endpoint = transfer->endpoint;
    osc_rdma_nic_iface_t *iface = endpoint->iface;
    transfer->ticket = ++iface->tickets;
    transfer->uses_buffer = uses_buffer;
    transfer->completion = completion;
    osc_rdma_completion_hold(completion);
    endpoint->in_flight++;
    endpoint->using_buffers += uses_buffer;
    iface->using_buffers += uses_buffer;
    OBJ_CONSTRUCT(&transfer->in_flight, opal_list_item_t);
    opal_list_append(&iface->in_flight, &transfer->in_flight);
}

static void untrack(osc_rdma_transfer_t *transfer)
{
    osc_rdma_nic_endpoint_t *endpoint = transfer->endpoint;
    endpoint->in_flight--;
    endpoint->using_buffers -= transfer->uses_buffer;
    endpoint->iface->using_buffers -= transfer->uses_buffer;
    opal_list_remove_item(&endpoint->iface->in_flight, &transfer->in_flight);
}

static void deliver(osc_rdma_transfer_t *transfer)
{
    ompi_datatype_t *type = transfer->destination.type;
    const size_t bytes = transfer->fetched.count * transfer->fetched.length;
    if (transfer->destination.left >= bytes) {
        osc_rdma_gather_run((void *) transfer->destination.address, &transfer->fetched);
    } else {
        osc_rdma_cursor_t staged;
        osc_rdma_cursor_over_run(&staged, &transfer->fetched);
        osc_rdma_copy(&transfer->destination, &staged, bytes);
    }
    if (NULL != type) {
        OMPI_DATATYPE_RELEASE(type);
    }
}

void osc_rdma_transfer_deliver_to(osc_rdma_transfer_t *transfer, void *destination, size_t offset,
                                  size_t bytes)
{
    transfer->then = deliver;
    transfer->fetched = (osc_rdma_run_t){
        .address = (uintptr_t) transfer->work.local + offset, .length = bytes, .count = 1};
    osc_rdma_cursor_over_block(&transfer->destination, (uintptr_t) destination, bytes);
}

void osc_rdma_transfer_deliver_run(osc_rdma_transfer_t *transfer, osc_rdma_run_t run,
                                   osc_rdma_cursor_t *destination)
{
    const size_t bytes = run.count * run.length;
    transfer->then = deliver;
    transfer->fetched = run;
    if (destination->left >= bytes) {
        osc_rdma_cursor_over_block(&transfer->destination, destination->address, bytes);
    } else {
        transfer->destination = *destination;
        if (NULL != destination->type) {
            OMPI_DATATYPE_RETAIN(destination->type);
        }
    }
    osc_rdma_cursor_skip(destination, bytes);
}

int osc_rdma_transfer_try_post(osc_rdma_transfer_t *transfer)
{
    osc_rdma_device_t *device = transfer->nic->device;
    const osc_rdma_work_kind_t kind = transfer->work.kind;
    assert(osc_rdma_holds(&transfer->nic->lock));
    const int status = device->driver.post(device, &transfer->work);
    if (OPAL_UNLIKELY(OMPI_ERR_OUT_OF_RESOURCE == status) && kind <= OSC_RDMA_WORK_GET) {
        osc_rdma_transport_counters_t *counters
            = &transfer->endpoint->super.peer->context->counters;
        osc_rdma_thread_add(
            OSC_RDMA_WORK_PUT == kind ? &counters->put_retries : &counters->get_retries, 1);
    }
    return status;
}

void osc_rdma_transfer_post(osc_rdma_transfer_t *transfer)
{
    const osc_rdma_peer_t *peer = transfer->endpoint->super.peer;
    osc_rdma_wait_t wait
        = osc_rdma_wait(peer->context, "the network to accept an operation on", peer->rank);
    while (OMPI_SUCCESS != osc_rdma_transfer_try_post(transfer)) {
        osc_rdma_nic_wait(transfer->nic, &wait);
    }
}

static void release_resources(osc_rdma_transfer_t *transfer)
{
    osc_rdma_device_t *device = transfer->nic->device;
    if (NULL != transfer->stage) {
        osc_rdma_stage_release(transfer->nic, transfer->stage);
    }
    if (NULL != transfer->registration) {
        device->driver.deregister(device, transfer->registration);
    }
    if (transfer->owns_key) {
        device->driver.close_key(device, transfer->work.key);
    }
}

static void retire(osc_rdma_transfer_t *transfer)
{
    osc_rdma_completion_t *completion = transfer->completion;
    if (0 != transfer->ticket) {
        untrack(transfer);
    }
    opal_free_list_return_st(&transfer->nic->transfers, &transfer->item);
    osc_rdma_completion_release(completion);
}

void osc_rdma_transfer_cancel(osc_rdma_transfer_t *transfer)
{
    release_resources(transfer);
    retire(transfer);
}

static void finish(osc_rdma_transfer_t *transfer)
{
    osc_rdma_nic_t *nic = transfer->nic;
    const bool may_be_on_its_way
        = OSC_RDMA_WORK_PUT == transfer->work.kind && !nic->device->completes_remotely;
    if (may_be_on_its_way) {
        transfer->endpoint->last_put = transfer->endpoint->iface->last_put = transfer->sequence
            = ++nic->puts_ended;
    } else if (OSC_RDMA_WORK_PUT != transfer->work.kind) {
        OSC_RDMA_WRITTEN_ELSEWHERE(transfer->work.local, transfer->work.bytes);
    }
    if (NULL != transfer->then) {
        transfer->then(transfer);
    }
    release_resources(transfer);
    if (may_be_on_its_way && transfer->must_arrive) {
        opal_list_append(&nic->arriving, &transfer->item.super);
        OSC_RDMA_POKE(&nic->has_work, true);
    } else {
        retire(transfer);
    }
}

static void on_flushed(osc_rdma_transfer_t *flush)
{
    osc_rdma_nic_t *nic = flush->nic;
    nic->flushing = false;
    nic->puts_arrived = flush->sequence;
    while (!opal_list_is_empty(&nic->arriving)
           && ((osc_rdma_transfer_t *) opal_list_get_first(&nic->arriving))->sequence
                  <= nic->puts_arrived) {
        retire((osc_rdma_transfer_t *) opal_list_remove_first(&nic->arriving));
    }
}

bool osc_rdma_put_has_arrived(osc_rdma_nic_t *nic, uint64_t sequence)
{
    if (sequence <= nic->puts_arrived) {
        return true;
    }
    /* The transfers that are left may all be waiting for it. */
    osc_rdma_transfer_t *flush = &nic->flush;
    if (!nic->flushing) {
        *flush = (osc_rdma_transfer_t){.work = {.done = on_done, .kind = OSC_RDMA_WORK_FLUSH},
                                       .nic = nic,
                                       .sequence = nic->puts_ended};
        OBJ_CONSTRUCT(&flush->item.super, opal_list_item_t);
        nic->flushing = OMPI_SUCCESS == osc_rdma_transfer_try_post(flush);
    }
    return false;
}

int osc_rdma_transfers_finish(osc_rdma_nic_t *nic)
{
    int finished = 0;
    for (opal_list_item_t *item; NULL != (item = opal_lifo_pop(&nic->ended)); finished++) {
        osc_rdma_transfer_t *transfer = (osc_rdma_transfer_t *) item;
        if (OPAL_UNLIKELY(nic->abandoned)) {
            release_resources(transfer);
        } else if (&nic->flush == transfer) {
            on_flushed(transfer);
        } else {
            finish(transfer);
        }
    }
    if (!opal_list_is_empty(&nic->arriving)) {
        (void) osc_rdma_put_has_arrived(nic, nic->puts_ended);
    }
    return finished;
}
