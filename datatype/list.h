/* SPDX-License-Identifier: BSD-3-Clause */
/* Short blocks of one length at any places, as an index list names them. A run would hold only one
 * or two of them, and cost more than copying them does. */
#ifndef OSC_RDMA_DATATYPE_LIST_H
#define OSC_RDMA_DATATYPE_LIST_H

#include "datatype/cursor.h"

enum {
    OSC_RDMA_LONGEST_LISTED = 128, /* bytes of a block */
    OSC_RDMA_SHORTEST_RUN = 8,     /* blocks; fewer are better listed */
    OSC_RDMA_LIST_ON_STACK = 256,
};

/* A message may lie at any address. */
typedef int32_t osc_rdma_offset_t __attribute__((aligned(1)));

typedef struct {
    uint64_t address;
    size_t length, count;
    const osc_rdma_offset_t *offsets; /* of each block from `address` */
} osc_rdma_list_t;

/* Whether the next `bytes` begin with blocks that are worth a list. */
OSC_RDMA_INLINE bool osc_rdma_cursor_is_scattered(const osc_rdma_cursor_t *cursor, size_t bytes)
{
    return NULL != cursor->type && cursor->blocks < OSC_RDMA_SHORTEST_RUN - 1
           && cursor->length <= OSC_RDMA_LONGEST_LISTED && cursor->left == cursor->length
           && bytes >= OSC_RDMA_SHORTEST_RUN * cursor->length;
}

/* Takes at least one of them, and at most `most`. */
osc_rdma_list_t osc_rdma_cursor_take_list(osc_rdma_cursor_t *cursor, osc_rdma_offset_t *offsets,
                                          size_t most);

OSC_RDMA_INLINE char *osc_rdma_listed_block(const osc_rdma_list_t *list, size_t index)
{
    return (char *) (list->address + (uint64_t) list->offsets[index]);
}

/* The shortest stretch that holds them all. It may wrap around. */
osc_rdma_extent_t osc_rdma_list_bounds(const osc_rdma_list_t *list);

void osc_rdma_gather_list(void *packed, const osc_rdma_list_t *from);
void osc_rdma_scatter_list(const osc_rdma_list_t *to, const void *packed);

#endif
