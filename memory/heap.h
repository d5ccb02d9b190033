/* SPDX-License-Identifier: BSD-3-Clause */
/* Serves large calls of MPI_Alloc_mem from one shared file, so that ranks on the node can map a
 * window over such memory. Whatever it cannot serve comes from malloc, as before. */
#ifndef OSC_RDMA_MEMORY_HEAP_H
#define OSC_RDMA_MEMORY_HEAP_H

#include "memory/segment.h"

typedef struct {
    osc_rdma_locator_t file; /* with a pid of 0 for memory that is not in the heap */
    uint64_t offset;
} osc_rdma_heap_address_t;

/* Where memory is in the heap, if it lies within one allocation. */
osc_rdma_heap_address_t osc_rdma_heap_find(osc_rdma_extent_t memory);

/* Maps `bytes` > 0 of another process's heap. Returns where they are, or NULL. */
char *osc_rdma_heap_map(const osc_rdma_heap_address_t *address, size_t bytes,
                        osc_rdma_segment_t *segment);

void osc_rdma_heap_init(void);

/* What the program has not freed stays usable, as its own. */
void osc_rdma_heap_finalize(void);

#endif
