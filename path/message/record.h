/* SPDX-License-Identifier: BSD-3-Clause */
/* The records in which operations travel, in a BTL's fragments and in a mailbox alike.
 *
 * Each record stands alone, and names one run of the target. Its operand follows it, padded to 8
 * bytes. What the records fetch comes back as one stream of bytes, in their order. */
#ifndef OSC_RDMA_PATH_MESSAGE_RECORD_H
#define OSC_RDMA_PATH_MESSAGE_RECORD_H

#include "path/path.h"

typedef enum {
    OSC_RDMA_RECORD_PUT,
    OSC_RDMA_RECORD_GET,
    OSC_RDMA_RECORD_UPDATE,
    OSC_RDMA_RECORD_FETCH_UPDATE,
    OSC_RDMA_RECORD_REGIONS, /* fetches a page of the log; `address` is the position */
    OSC_RDMA_RECORD_LOCK,    /* for these three `op` is the mode or the signal */
    OSC_RDMA_RECORD_UNLOCK,
    OSC_RDMA_RECORD_NOTIFY,
} osc_rdma_record_kind_t;

typedef struct {
    uint8_t kind;
    uint8_t op;
    uint8_t element; /* an index in osc_rdma_elements */
    uint8_t strided; /* an osc_rdma_record_stride_t comes next */
    uint32_t length; /* of each block. A pair goes alone, and this leaves out its padding */
    uint64_t address;
} osc_rdma_record_t;

typedef struct {
    uint64_t count;
    int64_t stride;
} osc_rdma_record_stride_t;

enum { OSC_RDMA_RECORD_ALIGNMENT = 8 };

OSC_RDMA_INLINE bool osc_rdma_record_updates(unsigned kind)
{
    return OSC_RDMA_RECORD_UPDATE == kind || OSC_RDMA_RECORD_FETCH_UPDATE == kind;
}

OSC_RDMA_INLINE bool osc_rdma_record_fetches(unsigned kind)
{
    return OSC_RDMA_RECORD_GET == kind || OSC_RDMA_RECORD_FETCH_UPDATE == kind
           || OSC_RDMA_RECORD_REGIONS == kind;
}

/* The operand, before padding, of a record that names `bytes` of the target. */
OSC_RDMA_INLINE size_t osc_rdma_record_operand(unsigned kind, osc_rdma_op_t op, size_t bytes)
{
    if (osc_rdma_record_updates(kind)) {
        return osc_rdma_operand_bytes(op, bytes);
    }
    return OSC_RDMA_RECORD_PUT == kind ? bytes : 0;
}

#endif
