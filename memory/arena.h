/* SPDX-License-Identifier: BSD-3-Clause */
/* Small blocks of shared memory, for the control blocks of windows over the user's own memory.
 * They come from a few segments, so that a further window creates and maps nothing. */
#ifndef OSC_RDMA_MEMORY_ARENA_H
#define OSC_RDMA_MEMORY_ARENA_H

#include "memory/segment.h"
#include "opal/class/opal_list.h"

/* Where another process finds a block. */
typedef struct {
    osc_rdma_locator_t segment;
    uint64_t segment_bytes;
    uint64_t offset;
} osc_rdma_block_address_t;

typedef struct {
    opal_list_item_t item; /* while it is free */
    osc_rdma_block_address_t address;
    void *memory;
    size_t bytes;
} osc_rdma_block_t;

/* Returns 0 or an errno. The block is zero, and shares no cache line. */
int osc_rdma_arena_take(size_t bytes, osc_rdma_block_t **block);
void osc_rdma_arena_return(osc_rdma_block_t *block);

void osc_rdma_arena_init(void);
void osc_rdma_arena_finalize(void);

#endif
