/* SPDX-License-Identifier: BSD-3-Clause */
/* Decodes records, checks them, and carries them out on a window: our own, or a neighbour's when
 * we have taken a batch back. Never waits, and trusts nothing in the records. */
#ifndef OSC_RDMA_PROTOCOL_APPLY_H
#define OSC_RDMA_PROTOCOL_APPLY_H

#include "protocol/indirect.h"
#include "protocol/record.h"

/* Why it has stopped, said of the record at `next`. */
typedef enum {
    OSC_RDMA_APPLIED,       /* there is none */
    OSC_RDMA_APPLY_BUSY,    /* it needs the accumulate lock */
    OSC_RDMA_APPLY_NO_ROOM, /* it fetches `wanted` bytes */
    OSC_RDMA_APPLY_CONTROL, /* it is `control`, for the caller to carry out and step over */
    OSC_RDMA_APPLY_REFUSED, /* the one before was out of range, and would have fetched `wanted` */
    OSC_RDMA_APPLY_FAILED,  /* the copier failed with `error`; it and the rest can be done again */
    OSC_RDMA_APPLY_CORRUPT,
} osc_rdma_applied_t;

typedef struct {
    osc_rdma_peer_t *peer;
    osc_rdma_copier_t copier; /* NULL if loads and stores reach the window */
    uint64_t base;
    const char *next, *end;
    char *reply, *reply_end;
    bool locked; /* the caller holds the accumulate lock */

    size_t wanted;
    int error;
    osc_rdma_record_t control;
} osc_rdma_apply_t;

/* Sets the first three members, for our own window. */
OSC_RDMA_INLINE void osc_rdma_apply_on_self(osc_rdma_apply_t *apply,
                                            const osc_rdma_context_t *context)
{
    apply->peer = context->self;
    apply->copier = OSC_RDMA_LOAD(&context->on_device) ? osc_rdma_copy_on_device : NULL;
    apply->base = (uintptr_t) context->base;
}

/* Goes on until something stops it. Moves `next` and `reply` past what is done. */
osc_rdma_applied_t osc_rdma_apply(osc_rdma_apply_t *apply);

/* After OSC_RDMA_APPLY_NO_ROOM: where the next record's bytes lie, if it is a get of one block that
 * loads can reach. Otherwise NULL. */
const char *osc_rdma_apply_source(const osc_rdma_apply_t *apply);

#endif
