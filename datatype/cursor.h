/* SPDX-License-Identifier: BSD-3-Clause */
/* Walks the bytes that a datatype names, in type-map order, as runs of equal blocks.
 *
 * It reads Open MPI's own description of the type in place: nothing is flattened, cached or
 * allocated, so a type that is made, used once and freed costs no more than its blocks. Addresses
 * are integers because they are as often another process's as ours. */
#ifndef OSC_RDMA_DATATYPE_CURSOR_H
#define OSC_RDMA_DATATYPE_CURSOR_H

#include "compat/base.h"

/* `count` instances of `type` at `address`; or, if `type` is NULL, one block. */
typedef struct {
    uint64_t address;
    ompi_datatype_t *type;
    size_t count;
} osc_rdma_buffer_t;

/* `count` blocks of `length` bytes, whose starts are `stride` apart. */
typedef struct {
    uint64_t address;
    size_t length;
    size_t count;
    ptrdiff_t stride;
} osc_rdma_run_t;

/* Only loops of two turns or more are kept, so a deeper type would have over 2^62 bytes. */
enum { OSC_RDMA_MAX_LOOP_DEPTH = 62 };

typedef struct {
    uint64_t address; /* of the next byte */
    size_t left;      /* bytes from there to the end of its block */
    size_t length;    /* of each block of the current run */
    size_t blocks;    /* of the run, after the current one */
    ptrdiff_t stride;

    ompi_datatype_t *type; /* NULL if there is only the one run */
    size_t instances;      /* of the type, after the current one */
    size_t next_entry;
    uint64_t base;
    unsigned depth;
    uint32_t turns[OSC_RDMA_MAX_LOOP_DEPTH]; /* left in each open loop */
} osc_rdma_cursor_t;

OSC_RDMA_INLINE const dt_type_desc_t *osc_rdma_description_of(const ompi_datatype_t *type)
{
    return 0 != type->super.opt_desc.used ? &type->super.opt_desc : &type->super.desc;
}

/* Describes a user's buffer, as one block if it is one. */
OSC_RDMA_INLINE osc_rdma_buffer_t osc_rdma_buffer(uint64_t address, size_t count,
                                                  ompi_datatype_t *type)
{
    const opal_datatype_t *layout = &type->super;
    if ((layout->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS)
        && (1 == count || layout->ub - layout->lb == (ptrdiff_t) layout->size)) {
        return (osc_rdma_buffer_t){.address = address + (uint64_t) layout->true_lb};
    }
    return (osc_rdma_buffer_t){.address = address, .type = type, .count = count};
}

/* The offsets from a buffer's address of its first byte and of one past its last, for a buffer of
 * `bytes` > 0. False if they overflow. */
bool osc_rdma_buffer_bounds(const osc_rdma_buffer_t *buffer, size_t bytes, int64_t *low,
                            int64_t *high);

OSC_RDMA_INLINE void osc_rdma_cursor_over_run(osc_rdma_cursor_t *cursor, const osc_rdma_run_t *run)
{
    cursor->address = run->address;
    cursor->left = cursor->length = run->length;
    cursor->blocks = run->count - 1;
    cursor->stride = run->stride;
    cursor->type = NULL;
}

OSC_RDMA_INLINE void osc_rdma_cursor_over_block(osc_rdma_cursor_t *cursor, uint64_t address,
                                                size_t bytes)
{
    osc_rdma_cursor_over_run(cursor,
                             &(osc_rdma_run_t){.address = address, .length = bytes, .count = 1});
}

void osc_rdma_cursor_over_type(osc_rdma_cursor_t *cursor, uint64_t address, size_t count,
                               ompi_datatype_t *type);

/* A cursor over a buffer of `bytes` > 0, moved by `shift`. */
OSC_RDMA_INLINE void osc_rdma_cursor_over(osc_rdma_cursor_t *cursor,
                                          const osc_rdma_buffer_t *buffer, uint64_t shift,
                                          size_t bytes)
{
    if (NULL == buffer->type) {
        osc_rdma_cursor_over_block(cursor, buffer->address + shift, bytes);
    } else {
        osc_rdma_cursor_over_type(cursor, buffer->address + shift, buffer->count, buffer->type);
    }
}

void osc_rdma_cursor_next_run(osc_rdma_cursor_t *cursor);

/* Moves on by `bytes`, which are at most `left`. Past the last byte, `left` is zero. */
OSC_RDMA_INLINE void osc_rdma_cursor_advance(osc_rdma_cursor_t *cursor, size_t bytes)
{
    cursor->address += bytes;
    cursor->left -= bytes;
    if (0 != cursor->left) {
        return;
    }
    if (0 != cursor->blocks) {
        cursor->blocks--;
        cursor->address += (uint64_t) cursor->stride - cursor->length;
        cursor->left = cursor->length;
    } else if (NULL != cursor->type) {
        osc_rdma_cursor_next_run(cursor);
    }
}

/* Takes as many whole blocks of the current run as fit in `most` bytes, or else part of one. */
OSC_RDMA_INLINE osc_rdma_run_t osc_rdma_cursor_take(osc_rdma_cursor_t *cursor, size_t most)
{
    osc_rdma_run_t run = {.address = cursor->address,
                          .length = osc_rdma_min(cursor->left, most),
                          .count = 1,
                          .stride = cursor->stride};
    if (0 != cursor->blocks && run.length == cursor->length) {
        run.count = osc_rdma_min(cursor->blocks + 1, most / run.length);
        cursor->blocks -= run.count - 1;
        cursor->address += (run.count - 1) * (uint64_t) run.stride;
    }
    osc_rdma_cursor_advance(cursor, run.length);
    return run;
}

void osc_rdma_cursor_skip(osc_rdma_cursor_t *cursor, size_t bytes);

#endif
