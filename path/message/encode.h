/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns operations into records. */
#ifndef OSC_RDMA_PATH_MESSAGE_ENCODE_H
#define OSC_RDMA_PATH_MESSAGE_ENCODE_H

#include "path/message/fetches.h"
#include "path/message/record.h"

/* The records that will leave together. While `next` equals `end` nothing fits. */
typedef struct {
    char *next, *end;
    size_t reply_room;    /* how many more bytes they may fetch */
    size_t largest_reply; /* of one record */
    size_t blocks;
    bool updates;
    osc_rdma_fetches_t fetches;
} osc_rdma_batch_t;

/* An operation that may take several batches. */
typedef struct {
    osc_rdma_record_t record;
    const osc_rdma_element_t *element; /* of an update */
    osc_rdma_fetch_t fetch;
    size_t remaining;
    osc_rdma_cursor_t target, origin;
} osc_rdma_encoder_t;

OSC_RDMA_INLINE osc_rdma_record_kind_t osc_rdma_update_kind(const osc_rdma_access_t *access)
{
    return access->fetches ? OSC_RDMA_RECORD_FETCH_UPDATE : OSC_RDMA_RECORD_UPDATE;
}

OSC_RDMA_INLINE osc_rdma_record_t osc_rdma_record_for(unsigned kind,
                                                      const osc_rdma_access_t *access)
{
    osc_rdma_record_t record = {.kind = (uint8_t) kind,
                                .length = (uint32_t) access->bytes,
                                .address = access->target.address};
    if (osc_rdma_record_updates(kind)) {
        record.op = (uint8_t) access->reduction.op;
        record.element = (uint8_t) (access->reduction.element - osc_rdma_elements);
    }
    return record;
}

/* Appends an operation that is one block on every side as one record, or does nothing. */
OSC_RDMA_INLINE bool osc_rdma_encode_whole(osc_rdma_batch_t *batch, unsigned kind,
                                           const osc_rdma_access_t *access)
{
    const size_t bytes = access->bytes;
    const osc_rdma_record_t record = osc_rdma_record_for(kind, access);
    const size_t operand = osc_rdma_record_operand(kind, record.op, bytes);
    const size_t total = sizeof record + osc_rdma_round_up(operand, OSC_RDMA_RECORD_ALIGNMENT);
    char *next = batch->next;
    if (total > (size_t) (batch->end - next) || NULL != access->target.type
        || (0 != operand && NULL != access->origin.type)
        || (osc_rdma_record_updates(kind) && OSC_RDMA_PAIR == access->reduction.element->number)) {
        return false;
    }
    if (osc_rdma_record_fetches(kind)) {
        if (bytes > batch->reply_room || bytes > batch->largest_reply || NULL != access->result.type
            || NULL != access->completion || osc_rdma_fetches_full(&batch->fetches)) {
            return false;
        }
        batch->reply_room -= bytes;
        osc_rdma_fetches_push(
            &batch->fetches,
            (osc_rdma_fetch_t){.address = (char *) access->result.address, .bytes = bytes});
    }
    batch->next = next + total;
    batch->blocks++;
    batch->updates |= osc_rdma_record_updates(kind);
    memcpy(next, &record, sizeof record);
    if (0 != operand) {
        osc_rdma_move(next + sizeof record, (const void *) access->origin.address, operand);
    }
    return true;
}

int osc_rdma_encoder_init(osc_rdma_encoder_t *encoder, unsigned kind,
                          const osc_rdma_access_t *access);

/* Appends as much as fits, never part of an element. True once nothing remains. */
bool osc_rdma_encode(osc_rdma_encoder_t *encoder, osc_rdma_batch_t *batch);

#endif
