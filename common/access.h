/* SPDX-License-Identifier: BSD-3-Clause */
/* A put, get or accumulate whose epoch, types and range have been checked. */
#ifndef OSC_RDMA_COMMON_ACCESS_H
#define OSC_RDMA_COMMON_ACCESS_H

#include "datatype/reduce.h"

/* Counts the unfinished parts of some work. */
typedef struct osc_rdma_completion {
    int64_t pending;
    void (*done)(struct osc_rdma_completion *completion); /* NULL if the owner polls `pending` */
} osc_rdma_completion_t;

OSC_RDMA_INLINE void osc_rdma_completion_hold(osc_rdma_completion_t *completion)
{
    if (NULL != completion) {
        osc_rdma_thread_add(&completion->pending, 1);
    }
}

OSC_RDMA_INLINE void osc_rdma_completion_release(osc_rdma_completion_t *completion)
{
    if (NULL != completion) {
        /* Read first: an owner that polls may be gone as soon as the count is zero. */
        void (*done)(osc_rdma_completion_t *) = completion->done;
        const int64_t left = osc_rdma_thread_add(&completion->pending, -1);
        assert(left >= 0);
        if (0 == left && NULL != done) {
            done(completion);
        }
    }
}

/* The first `bytes` > 0 of each side take part; a receiving side may name more. */
typedef struct {
    osc_rdma_buffer_t target; /* its address is an offset in the peer's window */
    osc_rdma_buffer_t origin; /* read by a put, and by an accumulate other than MPI_NO_OP */
    osc_rdma_buffer_t result; /* written if `fetches` */
    size_t bytes;
    bool fetches;
    osc_rdma_reduction_t reduction;    /* of an accumulate */
    osc_rdma_completion_t *completion; /* of a request, or NULL; held while a buffer is in use */
} osc_rdma_access_t;

/* One block on every side, with no result if that is NULL. Member by member, since compilers zero a
 * whole struct of this size with a string instruction, which takes as long as a small put. */
OSC_RDMA_INLINE void osc_rdma_access_of_block(osc_rdma_access_t *access, uint64_t offset,
                                              const void *origin, void *result, size_t bytes)
{
    access->target.address = offset;
    access->origin.address = (uintptr_t) origin;
    access->result.address = (uintptr_t) result;
    access->target.type = access->origin.type = access->result.type = NULL;
    access->target.count = access->origin.count = access->result.count = 0;
    access->bytes = bytes;
    access->fetches = NULL != result;
    access->reduction = (osc_rdma_reduction_t){0};
    access->completion = NULL;
}

/* How far an access has got. Only the cursors of the sides that it uses are set. */
typedef struct {
    osc_rdma_cursor_t target, origin, result;
    size_t remaining;
} osc_rdma_walk_t;

OSC_RDMA_INLINE bool osc_rdma_access_reads_origin(const osc_rdma_access_t *access)
{
    return NULL != access->reduction.element ? OSC_RDMA_OP_NO_OP != access->reduction.op
                                             : !access->fetches;
}

/* `base` is the address of the peer's window, as the caller reaches it. */
OSC_RDMA_INLINE void osc_rdma_walk_begin(osc_rdma_walk_t *walk, const osc_rdma_access_t *access,
                                         uint64_t base)
{
    walk->remaining = access->bytes;
    osc_rdma_cursor_over(&walk->target, &access->target, base, access->bytes);
    if (osc_rdma_access_reads_origin(access)) {
        osc_rdma_cursor_over(&walk->origin, &access->origin, 0,
                             NULL != access->reduction.element
                                 ? osc_rdma_operand_bytes(access->reduction.op, access->bytes)
                                 : access->bytes);
    }
    if (access->fetches) {
        osc_rdma_cursor_over(&walk->result, &access->result, 0, access->bytes);
    }
}

#endif
