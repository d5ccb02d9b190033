/* SPDX-License-Identifier: BSD-3-Clause */
/* Copies between layouts in this process's memory. Each call moves its cursors on. */
#ifndef OSC_RDMA_DATATYPE_PACK_H
#define OSC_RDMA_DATATYPE_PACK_H

#include "datatype/list.h"

/* Small, since it is on the stack, and a task of a threading library may have little. */
typedef struct {
    _Alignas(OSC_RDMA_CACHE_LINE) char bytes[2048];
} osc_rdma_scratch_t;

enum { OSC_RDMA_LONG_MOVE = 2048 };

void osc_rdma_move_long(void *to, const void *from, size_t bytes);

/* memmove, without a call for the sizes of single elements. */
OSC_RDMA_INLINE void osc_rdma_move(void *to, const void *from, size_t bytes)
{
    if (8 == bytes) {
        memmove(to, from, 8);
    } else if (4 == bytes) {
        memmove(to, from, 4);
    } else if (bytes < OSC_RDMA_LONG_MOVE) {
        memmove(to, from, bytes);
    } else {
        osc_rdma_move_long(to, from, bytes);
    }
}

void osc_rdma_gather_run(void *packed, const osc_rdma_run_t *from);
void osc_rdma_scatter_run(const osc_rdma_run_t *to, const void *packed);

void osc_rdma_pack(void *packed, osc_rdma_cursor_t *from, size_t bytes);
void osc_rdma_unpack(osc_rdma_cursor_t *to, const void *packed, size_t bytes);
void osc_rdma_copy(osc_rdma_cursor_t *to, osc_rdma_cursor_t *from, size_t bytes);

/* Gives the next bytes in one piece: where they lie if the block is long, or else packed into
 * `scratch`. Cuts `*bytes` down to the piece's size, which is a multiple of `unit`. */
const char *osc_rdma_next_piece(osc_rdma_cursor_t *from, size_t *bytes, size_t unit,
                                osc_rdma_scratch_t *scratch);

#endif
