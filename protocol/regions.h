/* SPDX-License-Identifier: BSD-3-Clause */
/* The regions attached to a dynamic window: a rank's own, or its cache of a peer's. */
#ifndef OSC_RDMA_PROTOCOL_REGIONS_H
#define OSC_RDMA_PROTOCOL_REGIONS_H

#include "common/thread_lock.h"
#include "common/transport.h"
#include "memory/segment.h"

/* An attach or, with a size of zero, a detach, in its owner's log. A key follows it. */
typedef struct {
    osc_rdma_extent_t extent;
    uint64_t heap_offset; /* or OSC_RDMA_NOT_IN_HEAP */
} osc_rdma_log_entry_t;

#define OSC_RDMA_NOT_IN_HEAP UINT64_MAX

typedef struct {
    osc_rdma_extent_t extent;
    uint64_t heap_offset;
    int64_t users; /* its tree, and accesses to its mapping */

    uint64_t serial; /* at its owner: of its entry in the log */
    osc_rdma_registration_t *registration;

    osc_rdma_segment_t segment; /* in a cache, once it has been mapped */
    char *mapped;

    size_t key_bytes;
    unsigned char key[];
} osc_rdma_region_t;

typedef struct osc_rdma_regions {
    osc_rdma_thread_lock_t lock;
    void *tree;
    osc_rdma_region_t *last_found;
    uint64_t position; /* of a cache: the generation that it reflects */
    bool syncing;
} osc_rdma_regions_t;

/* A tree's regions do not overlap. The caller of these four holds its lock, if it has one. */
osc_rdma_region_t *osc_rdma_regions_add(void **tree, const osc_rdma_log_entry_t *entry,
                                        const void *key, size_t key_bytes);
osc_rdma_region_t *osc_rdma_regions_overlap(void *const *tree, osc_rdma_extent_t extent);
void osc_rdma_regions_remove(void **tree, osc_rdma_region_t *region);
void osc_rdma_regions_clear(void **tree);

/* The region that holds an address, or NULL. The caller holds the lock. */
osc_rdma_region_t *osc_rdma_regions_find(osc_rdma_regions_t *regions, uint64_t address);

void osc_rdma_region_release(osc_rdma_region_t *region);

/* The extent of the region that holds an address, and its key unless `key` is NULL. */
bool osc_rdma_regions_lookup(osc_rdma_regions_t *regions, uint64_t address,
                             osc_rdma_extent_t *extent, void *key);

/* The region of the last lookup, as a guess at the next; empty if it has gone. */
osc_rdma_extent_t osc_rdma_regions_last_found(osc_rdma_regions_t *regions);

typedef int (*osc_rdma_region_finder_t)(void *argument, uint64_t address,
                                        osc_rdma_extent_t *region);

/* OMPI_ERR_RMA_RANGE unless every byte of the run's blocks is attached. Unless it is NULL, `find`
 * is asked about each address that no region holds. */
int osc_rdma_regions_check(osc_rdma_regions_t *regions, const osc_rdma_run_t *run,
                           osc_rdma_region_finder_t find, void *argument);

OSC_RDMA_INLINE bool osc_rdma_regions_cover(osc_rdma_regions_t *regions, const osc_rdma_run_t *run)
{
    return OMPI_SUCCESS == osc_rdma_regions_check(regions, run, NULL, NULL);
}

#endif
