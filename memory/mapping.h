/* SPDX-License-Identifier: BSD-3-Clause */
/* Other processes' segments that serve many windows, each mapped once. */
#ifndef OSC_RDMA_MEMORY_MAPPING_H
#define OSC_RDMA_MEMORY_MAPPING_H

#include "memory/segment.h"

typedef struct osc_rdma_mapping {
    osc_rdma_locator_t locator;
    osc_rdma_segment_t segment;
    size_t users;
    bool lasts;

    /* What a user keeps with it, and how to free that before it is unmapped. */
    void *attachment;
    void (*detach)(struct osc_rdma_mapping *mapping);
} osc_rdma_mapping_t;

/* Returns 0 or an errno. One that `lasts` stays when its last user has gone, so that the next
 * window maps nothing. That suits the ranks of our own job, which are few and stay as long. */
int osc_rdma_mapping_get(const osc_rdma_locator_t *locator, size_t bytes, bool lasts,
                         osc_rdma_mapping_t **mapping);
void osc_rdma_mapping_put(osc_rdma_mapping_t *mapping);

void osc_rdma_mappings_init(void);
void osc_rdma_mappings_finalize(void);

#endif
