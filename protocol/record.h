/* SPDX-License-Identifier: BSD-3-Clause */
/* The records in which operations travel, in messages and in a mailbox alike.
 *
 * Each record stands alone, and names one run or one list of the target. Its operand follows it,
 * padded with zeros to 8 bytes. What the records fetch comes back as one stream of bytes, in their
 * order. */
#ifndef OSC_RDMA_PROTOCOL_RECORD_H
#define OSC_RDMA_PROTOCOL_RECORD_H

#include "common/access.h"

/* Raise this with any change to what ranks exchange or share: records, fragments, mailboxes,
 * control blocks, logs of regions or proposals. Ranks that differ in it make no window. */
#ifndef OSC_RDMA_WIRE_VERSION
#define OSC_RDMA_WIRE_VERSION 3
#endif

typedef enum {
    OSC_RDMA_RECORD_PUT,
    OSC_RDMA_RECORD_GET,
    OSC_RDMA_RECORD_ACCUMULATE,
    OSC_RDMA_RECORD_GET_ACCUMULATE,
    OSC_RDMA_RECORD_REGION, /* fetches the extent of the region at `address`, or an empty one */
    OSC_RDMA_RECORD_LOCK,   /* for this and the next `op` is the mode */
    OSC_RDMA_RECORD_UNLOCK,
    OSC_RDMA_RECORD_COMPLETE,
} osc_rdma_record_kind_t;

typedef enum {
    OSC_RDMA_ONE_BLOCK,
    OSC_RDMA_STRIDED, /* an osc_rdma_record_run_t comes next */
    OSC_RDMA_LISTED,  /* that with no stride, and then the offsets of an osc_rdma_list_t, padded */
} osc_rdma_record_shape_t;

typedef struct {
    uint8_t kind;
    uint8_t op;
    uint8_t element; /* an index in osc_rdma_elements */
    uint8_t shape;
    uint32_t length; /* of each block. A padded element goes alone, and this leaves its gap out */
    uint64_t address;
} osc_rdma_record_t;

typedef struct {
    uint64_t count;
    int64_t stride;
} osc_rdma_record_run_t;

/* What one record may name, so that it fits in one round of protocol/indirect.h. */
enum { OSC_RDMA_RECORD_BLOCKS = 1024, OSC_RDMA_RECORD_BYTES = 128 << 10 };

OSC_RDMA_INLINE size_t osc_rdma_record_padded(size_t bytes)
{
    return OPAL_ALIGN(bytes, sizeof(uint64_t), size_t);
}

OSC_RDMA_INLINE bool osc_rdma_record_accumulates(unsigned kind)
{
    return OSC_RDMA_RECORD_ACCUMULATE == kind || OSC_RDMA_RECORD_GET_ACCUMULATE == kind;
}

OSC_RDMA_INLINE bool osc_rdma_record_fetches(unsigned kind)
{
    return OSC_RDMA_RECORD_GET == kind || OSC_RDMA_RECORD_GET_ACCUMULATE == kind
           || OSC_RDMA_RECORD_REGION == kind;
}

/* The operand, before padding, of a record that names `bytes` of the target. */
OSC_RDMA_INLINE size_t osc_rdma_record_operand(unsigned kind, osc_rdma_op_t op, size_t bytes)
{
    if (osc_rdma_record_accumulates(kind)) {
        return osc_rdma_operand_bytes(op, bytes);
    }
    return OSC_RDMA_RECORD_PUT == kind ? bytes : 0;
}

#endif
