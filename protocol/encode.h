/* SPDX-License-Identifier: BSD-3-Clause */
/* Turns operations into records. */
#ifndef OSC_RDMA_PROTOCOL_ENCODE_H
#define OSC_RDMA_PROTOCOL_ENCODE_H

#include "protocol/fetches.h"
#include "protocol/record.h"

/* The records that will leave together. While `next` equals `end` nothing fits. */
typedef struct {
    char *next, *end;
    size_t reply_room;    /* how many more bytes they may fetch */
    size_t largest_reply; /* of one record */
    size_t blocks;
    bool accumulates;
    osc_rdma_fetches_t fetches;
} osc_rdma_batch_t;

/* An operation that may take several batches. */
typedef struct {
    osc_rdma_record_t record;
    const osc_rdma_element_t *element; /* of an accumulate */
    osc_rdma_fetch_t fetch;
    size_t remaining;
    osc_rdma_cursor_t target, origin;
} osc_rdma_encoder_t;

OSC_RDMA_INLINE osc_rdma_record_t osc_rdma_record_for(unsigned kind,
                                                      const osc_rdma_access_t *access)
{
    osc_rdma_record_t record = {.kind = (uint8_t) kind,
                                .length = (uint32_t) access->bytes,
                                .address = access->target.address};
    if (osc_rdma_record_accumulates(kind)) {
        record.op = (uint8_t) access->reduction.op;
        record.element = osc_rdma_element_index(access->reduction.element);
    }
    return record;
}

/* Before the operand that ends there is written. */
OSC_RDMA_INLINE void osc_rdma_zero_padding(char *end)
{
    memset(end - sizeof(uint64_t), 0, sizeof(uint64_t));
}

/* Appends an operation that is one block on every side as one record, or does nothing. */
OSC_RDMA_INLINE bool osc_rdma_encode_whole(osc_rdma_batch_t *batch, unsigned kind,
                                           const osc_rdma_access_t *access)
{
    const size_t bytes = access->bytes;
    const osc_rdma_record_t record = osc_rdma_record_for(kind, access);
    const size_t operand = osc_rdma_record_operand(kind, record.op, bytes);
    const size_t total = sizeof record + osc_rdma_record_padded(operand);
    char *next = batch->next;
    if (total > (size_t) (batch->end - next) || NULL != access->target.type
        || (0 != operand && NULL != access->origin.type)
        || (osc_rdma_record_accumulates(kind)
            && osc_rdma_element_is_padded(access->reduction.element))) {
        return false;
    }
    if (osc_rdma_record_fetches(kind)) {
        if (bytes > batch->reply_room || bytes > batch->largest_reply || NULL != access->result.type
            || osc_rdma_fetches_full(&batch->fetches)) {
            return false;
        }
        batch->reply_room -= bytes;
        osc_rdma_fetches_push(&batch->fetches,
                              (osc_rdma_fetch_t){.address = (char *) access->result.address,
                                                 .completion = access->completion,
                                                 .bytes = bytes});
    }
    batch->next = next + total;
    batch->blocks++;
    batch->accumulates |= osc_rdma_record_accumulates(kind);
    memcpy(next, &record, sizeof record);
    if (0 != operand) {
        osc_rdma_zero_padding(next + total);
        osc_rdma_move(next + sizeof record, (const void *) access->origin.address, operand);
    }
    return true;
}

int osc_rdma_encoder_init(osc_rdma_encoder_t *encoder, unsigned kind,
                          const osc_rdma_access_t *access);

/* Appends as much as fits, never part of an element. True once nothing remains. */
bool osc_rdma_encode(osc_rdma_encoder_t *encoder, osc_rdma_batch_t *batch);

#endif
