/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a batch's spans into stages, and writes them back. They share no byte, so each goes on as
 * soon as it has arrived, while others are still on their way in or out. */
#include "engine/batch.h"

static osc_rdma_nic_t *nic_of(const osc_rdma_nic_batch_t *batch)
{
    return batch->endpoint->iface->nic;
}

/* What gets are widened to. A word is never read alone, since software copies fewer bytes than a
 * whole one by one. */
static size_t unit_of(const osc_rdma_nic_batch_t *batch)
{
    return osc_rdma_max(nic_of(batch)->device->get_alignment,
                        OSC_RDMA_WORDS == batch->class.kind ? sizeof(uint64_t) : 1);
}

/* The address whose copy is at the start of the span's stage. */
static uint64_t origin_of(const osc_rdma_nic_batch_t *batch, const osc_rdma_stage_t *stage)
{
    return OPAL_DOWN_ALIGN(batch->pieces.spans[stage->span].address, unit_of(batch), uint64_t);
}

/* The batch is one user, and each read another. */
static void note_if_arrived(osc_rdma_nic_batch_t *batch, osc_rdma_stage_t *stage, int others)
{
    if (stage != batch->reading && 1 + others == stage->users) {
        opal_list_append(&batch->arrived, &stage->item);
    }
}

static void on_read(osc_rdma_transfer_t *transfer)
{
    transfer->batch->pending--;
    note_if_arrived(transfer->batch, transfer->stage, 1);
}

static void on_written(osc_rdma_transfer_t *transfer)
{
    transfer->batch->pending--;
    transfer->batch->last_put = transfer->endpoint->last_put;
}

/* Cuts the work down to what one operation can do, and returns the bytes of `range` in it. */
static size_t fit(osc_rdma_transfer_t *transfer, size_t unit, osc_rdma_extent_t range, size_t room)
{
    const osc_rdma_device_t *device = transfer->nic->device;
    const size_t limit
        = OSC_RDMA_WORK_GET == transfer->work.kind ? device->get_limit : device->put_limit;
    const size_t skew = range.base % unit;
    const size_t bytes
        = osc_rdma_min(osc_rdma_min(range.size, room), OPAL_DOWN_ALIGN(limit, unit, size_t) - skew);
    transfer->work.address -= skew;
    transfer->work.bytes = OPAL_ALIGN(skew + bytes, unit, size_t);
    return bytes;
}

/* Posts as much of the range as the NIC takes, and cuts that off. True once none is left. */
static bool post_range(osc_rdma_nic_batch_t *batch, osc_rdma_work_kind_t kind,
                       osc_rdma_stage_t *stage, osc_rdma_extent_t *range)
{
    while (0 != range->size) {
        osc_rdma_transfer_t *transfer = osc_rdma_transfer_try(batch->endpoint, kind);
        if (NULL == transfer) {
            return false;
        }
        const size_t room = osc_rdma_transfer_aim(transfer, range->base);
        const size_t bytes
            = fit(transfer, OSC_RDMA_WORK_GET == kind ? unit_of(batch) : 1, *range, room);
        osc_rdma_transfer_use_stage(transfer, stage,
                                    transfer->work.address - origin_of(batch, stage));
        transfer->then = OSC_RDMA_WORK_GET == kind ? on_read : on_written;
        transfer->batch = batch;
        if (0 == room) {
            osc_rdma_peer_fail_late(batch->endpoint->super.peer, OMPI_ERR_RMA_RANGE);
            range->size = 0;
        }
        if (0 == room || OMPI_SUCCESS != osc_rdma_transfer_try_post(transfer)) {
            osc_rdma_transfer_cancel(transfer);
            return 0 == room;
        }
        batch->pending++;
        *range = (osc_rdma_extent_t){range->base + bytes, range->size - bytes};
    }
    return true;
}

static size_t bytes_to_read(const osc_rdma_nic_batch_t *batch, const osc_rdma_span_t *span)
{
    if (OSC_RDMA_WORDS == batch->class.kind) {
        return osc_rdma_words_bytes_to_read(batch, span);
    }
    return span->reads ? span->bytes : 0;
}

static bool begin_next_span(osc_rdma_nic_batch_t *batch)
{
    const osc_rdma_pieces_t *pieces = &batch->pieces;
    size_t to_read = 0;
    for (; batch->next_span < pieces->span_count; batch->next_span++) {
        to_read = bytes_to_read(batch, &pieces->spans[batch->next_span]);
        if (0 != to_read || OSC_RDMA_WORDS != batch->class.kind) {
            break;
        }
    }
    if (batch->next_span == pieces->span_count) {
        return false;
    }
    const osc_rdma_span_t *span = &pieces->spans[batch->next_span];
    const size_t unit = unit_of(batch);
    batch->reading = osc_rdma_stage_try(
        nic_of(batch), OPAL_ALIGN(span->address % unit + span->bytes, unit, size_t));
    if (NULL == batch->reading) {
        return false;
    }
    batch->reading->span = batch->next_span++;
    batch->to_read = (osc_rdma_extent_t){span->address, to_read};
    return true;
}

void osc_rdma_spans_read(osc_rdma_nic_batch_t *batch)
{
    while ((NULL != batch->reading || begin_next_span(batch))
           && post_range(batch, OSC_RDMA_WORK_GET, batch->reading, &batch->to_read)) {
        osc_rdma_stage_t *stage = batch->reading;
        batch->reading = NULL;
        note_if_arrived(batch, stage, 0);
    }
}

static bool modify_next_span(osc_rdma_nic_batch_t *batch)
{
    osc_rdma_stage_t *stage = (osc_rdma_stage_t *) opal_list_remove_first(&batch->arrived);
    if (NULL == stage) {
        return false;
    }
    const osc_rdma_span_t *span = &batch->pieces.spans[stage->span];
    char *copy = stage->bytes + (span->address - origin_of(batch, stage));
    if (OSC_RDMA_WORDS == batch->class.kind) {
        osc_rdma_words_observe(batch, span, copy);
    } else {
        osc_rdma_span_apply(&batch->pieces, span, copy);
    }
    batch->writing = stage;
    batch->write_back = (osc_rdma_write_back_t){
        .index = OSC_RDMA_BULK == batch->class.kind ? span->first : span->end};
    return true;
}

static bool write_back(osc_rdma_nic_batch_t *batch)
{
    const osc_rdma_span_t *span = &batch->pieces.spans[batch->writing->span];
    do {
        if (!post_range(batch, OSC_RDMA_WORK_PUT, batch->writing, &batch->to_write)) {
            return false;
        }
    } while (osc_rdma_span_next_write(&batch->pieces, span, &batch->write_back, &batch->to_write));
    osc_rdma_stage_release(nic_of(batch), batch->writing);
    batch->writing = NULL;
    return true;
}

bool osc_rdma_spans_transfer(osc_rdma_nic_batch_t *batch)
{
    do {
        osc_rdma_spans_read(batch);
    } while ((NULL != batch->writing || modify_next_span(batch)) && write_back(batch));
    return 0 == batch->pending && batch->next_span == batch->pieces.span_count
           && NULL == batch->reading && NULL == batch->writing;
}

bool osc_rdma_spans_discard(osc_rdma_nic_batch_t *batch)
{
    if (0 != batch->pending) {
        return false;
    }
    if (NULL != batch->reading) {
        osc_rdma_stage_release(nic_of(batch), batch->reading);
        batch->reading = NULL;
    }
    for (opal_list_item_t *stage; NULL != (stage = opal_list_remove_first(&batch->arrived));) {
        osc_rdma_stage_release(nic_of(batch), (osc_rdma_stage_t *) stage);
    }
    batch->next_span = 0;
    return true;
}
