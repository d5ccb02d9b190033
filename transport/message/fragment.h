/* SPDX-License-Identifier: BSD-3-Clause */
/* What one message holds.
 *
 * Each direction has two streams, put back in order on arrival: requests, which hold records, and
 * replies. They are apart so that a request parked behind a lock never holds up the replies to the
 * other side's own requests. Every other kind stands alone: it waits for nothing, and needs no
 * credit. */
#ifndef OSC_RDMA_TRANSPORT_MESSAGE_FRAGMENT_H
#define OSC_RDMA_TRANSPORT_MESSAGE_FRAGMENT_H

#include "compat/base.h"

typedef enum {
    OSC_RDMA_FRAGMENT_REQUEST,
    OSC_RDMA_FRAGMENT_REPLY,
    OSC_RDMA_FRAGMENT_CONTROL, /* an osc_rdma_control_op_t */
    OSC_RDMA_FRAGMENT_LOCK,    /* `op` is the mode */
    OSC_RDMA_FRAGMENT_RETURN,  /* of one of those two, with its result as `value` */
    OSC_RDMA_FRAGMENT_POST,
    OSC_RDMA_FRAGMENT_BLOCKED, /* if waits are watched: `value` is the lock word in the way */
    OSC_RDMA_FRAGMENT_DENIED,  /* requests have stopped at a deferred exclusive lock */
    OSC_RDMA_FRAGMENT_RESUME,  /* their origin has now taken it by a LOCK */
} osc_rdma_fragment_kind_t;

typedef struct {
    uint64_t window; /* the receiver's id for it */
    union {
        struct {
            uint64_t position;     /* in its stream */
            uint64_t acknowledged; /* of a reply: requests before this are applied and answered */
            uint64_t withheld;     /* of a refusal: the bytes that will not come */
        };
        struct {
            uint64_t call; /* pairs it with its RETURN, or is 0 for none */
            uint64_t value, expected;
        };
    };
    uint32_t source;
    uint32_t bytes; /* that follow */
    uint32_t word;
    uint8_t kind, op;
    uint8_t wants_reply, is_refusal;
} osc_rdma_fragment_t;

enum { OSC_RDMA_LARGEST_FRAGMENT = 128 * 1024 };

/* Where the next fragment of its stream is. Positions serve as credit too, so each fragment counts
 * for about what it costs the receiver to keep it. */
OSC_RDMA_INLINE uint64_t osc_rdma_fragment_end(const osc_rdma_fragment_t *fragment)
{
    enum { OVERHEAD = 512 };
    return fragment->position + fragment->bytes + OVERHEAD;
}

#endif
