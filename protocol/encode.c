/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/encode.h"

enum { HEADERS = sizeof(osc_rdma_record_t) + sizeof(osc_rdma_record_run_t) };

int osc_rdma_encoder_init(osc_rdma_encoder_t *encoder, unsigned kind,
                          const osc_rdma_access_t *access)
{
    encoder->record = osc_rdma_record_for(kind, access);
    encoder->element = osc_rdma_record_accumulates(kind) ? access->reduction.element : NULL;
    encoder->remaining = access->bytes;
    encoder->fetch = (osc_rdma_fetch_t){0};
    osc_rdma_cursor_over(&encoder->target, &access->target, 0, access->bytes);

    const size_t operand = osc_rdma_record_operand(kind, encoder->record.op, access->bytes);
    if (0 != operand) {
        osc_rdma_cursor_over(&encoder->origin, &access->origin, 0, operand);
    }
    if (!osc_rdma_record_fetches(kind)) {
        return OMPI_SUCCESS;
    }
    if (NULL == access->result.type && NULL == access->completion) {
        encoder->fetch.address = (char *) access->result.address;
        return OMPI_SUCCESS;
    }
    encoder->fetch.sink = osc_rdma_sink_new(access);
    return NULL != encoder->fetch.sink ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
}

/* The most bytes of target that the next record can name. */
static size_t room_for_record(const osc_rdma_encoder_t *encoder, osc_rdma_batch_t *batch)
{
    const size_t room
        = OPAL_DOWN_ALIGN((size_t) (batch->end - batch->next), sizeof(uint64_t), size_t);
    const size_t operand_per_byte
        = osc_rdma_record_operand(encoder->record.kind, encoder->record.op, 1);
    size_t most = osc_rdma_min(encoder->remaining, OSC_RDMA_RECORD_BYTES);
    if (room < HEADERS) {
        return 0;
    }
    if (0 != operand_per_byte) {
        most = osc_rdma_min(most, (room - HEADERS) >> (operand_per_byte - 1));
    }
    if (osc_rdma_record_fetches(encoder->record.kind)) {
        if (osc_rdma_fetches_full(&batch->fetches) && !osc_rdma_fetches_grow(&batch->fetches)) {
            return 0;
        }
        most = osc_rdma_min(most, osc_rdma_min(batch->reply_room, batch->largest_reply));
    }
    return NULL == encoder->element || most == encoder->remaining
               ? most
               : most - most % encoder->element->size;
}

static osc_rdma_run_t next_run(osc_rdma_encoder_t *encoder, size_t most)
{
    osc_rdma_cursor_t *target = &encoder->target;
    if (NULL != encoder->element && OSC_RDMA_PAIR == encoder->element->number) {
        return osc_rdma_cursor_take_elements(target, encoder->element, most);
    }
    return osc_rdma_cursor_take(target, osc_rdma_min(most, OSC_RDMA_RECORD_BLOCKS * target->left));
}

/* The record's headers end at `next`. */
static void append(osc_rdma_encoder_t *encoder, osc_rdma_batch_t *batch,
                   osc_rdma_record_shape_t shape, const osc_rdma_run_t *run, char *next)
{
    osc_rdma_record_t record = encoder->record;
    const size_t bytes = run->count * run->length;
    const size_t operand = osc_rdma_record_operand(record.kind, record.op, bytes);
    record.address = run->address;
    record.length = (uint32_t) run->length;
    record.shape = (uint8_t) shape;
    memcpy(batch->next, &record, sizeof record);
    if (OSC_RDMA_ONE_BLOCK != shape) {
        const osc_rdma_record_run_t stride = {run->count, run->stride};
        memcpy(batch->next + sizeof record, &stride, sizeof stride);
    }
    batch->next = next + osc_rdma_record_padded(operand);
    if (0 != operand) {
        osc_rdma_zero_padding(batch->next);
        osc_rdma_pack(next, &encoder->origin, operand);
    }
    batch->blocks += run->count;
    batch->accumulates |= osc_rdma_record_accumulates(record.kind);

    if (osc_rdma_record_fetches(record.kind)) {
        encoder->fetch.bytes = bytes;
        osc_rdma_fetches_push(&batch->fetches, encoder->fetch);
        batch->reply_room -= bytes;
        if (NULL == encoder->fetch.sink) {
            encoder->fetch.address += bytes;
        }
    }
    encoder->remaining -= bytes;
}

static void append_run(osc_rdma_encoder_t *encoder, osc_rdma_batch_t *batch, size_t most)
{
    const osc_rdma_run_t run = next_run(encoder, most);
    const bool strided = run.count > 1;
    append(encoder, batch, strided ? OSC_RDMA_STRIDED : OSC_RDMA_ONE_BLOCK, &run,
           batch->next + (strided ? HEADERS : sizeof(osc_rdma_record_t)));
}

static bool try_list(osc_rdma_encoder_t *encoder, osc_rdma_batch_t *batch, size_t most)
{
    osc_rdma_cursor_t *target = &encoder->target;
    if (!osc_rdma_cursor_is_scattered(target, most)
        || (NULL != encoder->element && OSC_RDMA_PAIR == encoder->element->number)) {
        return false;
    }
    const size_t room = (size_t) (batch->end - batch->next);
    const size_t fixed = HEADERS + 2 * sizeof(uint64_t); /* with the most padding */
    const size_t each
        = sizeof(int32_t)
          + osc_rdma_record_operand(encoder->record.kind, encoder->record.op, target->length);
    if (room < fixed + OSC_RDMA_SHORTEST_RUN * each) {
        return false;
    }
    osc_rdma_offset_t *offsets = (osc_rdma_offset_t *) (batch->next + HEADERS);
    const osc_rdma_list_t list = osc_rdma_cursor_take_list(
        target, offsets,
        osc_rdma_min(osc_rdma_min(most / target->length, (room - fixed) / each),
                     OSC_RDMA_RECORD_BLOCKS));
    offsets[list.count] = 0;
    append(encoder, batch, OSC_RDMA_LISTED,
           &(osc_rdma_run_t){list.address, list.length, list.count, 0},
           (char *) offsets + osc_rdma_record_padded(list.count * sizeof *offsets));
    return true;
}

bool osc_rdma_encode(osc_rdma_encoder_t *encoder, osc_rdma_batch_t *batch)
{
    while (0 != encoder->remaining) {
        const size_t most = room_for_record(encoder, batch);
        if (0 == most) {
            return false;
        }
        if (!try_list(encoder, batch, most)) {
            append_run(encoder, batch, most);
        }
    }
    return true;
}
