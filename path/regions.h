/* SPDX-License-Identifier: BSD-3-Clause */
/* The regions attached to a dynamic window: a rank's own, or its copy of a peer's. */
#ifndef OSC_RDMA_PATH_REGIONS_H
#define OSC_RDMA_PATH_REGIONS_H

#include "compat/guard.h"
#include "datatype/cursor.h"

typedef struct {
    uint64_t base;
    uint64_t size;
} osc_rdma_extent_t;

typedef struct {
    osc_rdma_extent_t extent;
    uint64_t serial; /* of its entry in the owner's log */
    mca_btl_base_registration_handle_t *registration;
    size_t handle_bytes;
    unsigned char handle[];
} osc_rdma_region_t;

typedef struct {
    osc_rdma_guard_t guard;
    void *tree;
    const osc_rdma_region_t *last_found;
    uint64_t position; /* of a copy: how much of the owner's log it reflects */
    uint64_t reports;  /* and how many stale accesses had been reported by then */
    bool refreshing;
} osc_rdma_regions_t;

/* Attaches and detaches in order, so that a peer fetches only what is new to it. An entry is an
 * extent, of size zero for a detach, and a handle. When most entries are dead the live ones are
 * written again under new serials, and a peer that is behind `start` begins afresh. */
typedef struct {
    char *entries;
    size_t capacity;
    uint64_t start, end;
    size_t live;
    mca_btl_base_registration_handle_t *registration;
    void *empty_regions; /* which only their owner knows of */
} osc_rdma_region_log_t;

typedef struct {
    uint64_t start, end; /* of the whole log */
    uint64_t first, count;
    char entries[2016];
} osc_rdma_region_page_t;

/* A tree's regions do not overlap. The caller of these four holds the guard. */
osc_rdma_region_t *osc_rdma_regions_add(void **tree, osc_rdma_extent_t extent, const void *handle,
                                        size_t handle_bytes);
osc_rdma_region_t *osc_rdma_regions_overlap(void *const *tree, osc_rdma_extent_t extent);
void osc_rdma_regions_remove(void **tree, osc_rdma_region_t *region);
void osc_rdma_regions_clear(void **tree);

/* The region that holds an address, and its handle unless `handle` is NULL. */
bool osc_rdma_regions_lookup(osc_rdma_regions_t *regions, uint64_t address,
                             osc_rdma_extent_t *extent, void *handle);

/* The region of the last lookup, as a guess at the next; empty if it has gone. */
osc_rdma_extent_t osc_rdma_regions_last_found(osc_rdma_regions_t *regions);

/* Whether every byte of the run's blocks is attached. */
bool osc_rdma_regions_cover(osc_rdma_regions_t *regions, const osc_rdma_run_t *run);

#endif
