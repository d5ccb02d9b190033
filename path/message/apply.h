/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes records, checks them, and carries them out on a window: our own, or a neighbour's when
 * we have taken a batch back. Never waits, and trusts nothing in the records. */
#ifndef OSC_RDMA_PATH_MESSAGE_APPLY_H
#define OSC_RDMA_PATH_MESSAGE_APPLY_H

#include "path/message/record.h"

typedef enum {
    OSC_RDMA_APPLIED,       /* all of them */
    OSC_RDMA_APPLY_BUSY,    /* the next needs the accumulate lock */
    OSC_RDMA_APPLY_NO_ROOM, /* the next fetches `wanted` bytes */
    OSC_RDMA_APPLY_CONTROL, /* the next is `control`, for the caller to carry out and step over */
    OSC_RDMA_APPLY_REFUSED, /* the last failed with `error`, and would have fetched `wanted` bytes
                             */
    OSC_RDMA_APPLY_CORRUPT,
} osc_rdma_applied_t;

typedef struct {
    osc_rdma_peer_t *peer;
    const char *next, *end;
    char *reply, *reply_end;
    bool locked; /* the caller holds the accumulate lock */

    size_t wanted;
    int error;
    osc_rdma_record_t control;
} osc_rdma_apply_t;

/* Goes on until something stops it. Moves `next` and `reply` past what is done. */
osc_rdma_applied_t osc_rdma_apply(osc_rdma_apply_t *apply);

/* After OSC_RDMA_APPLY_NO_ROOM: where the next record's bytes lie, if it is a get of one block in
 * our own window. Otherwise NULL. */
const char *osc_rdma_apply_source(const osc_rdma_apply_t *apply);

#endif
