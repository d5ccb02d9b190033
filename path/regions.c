/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/regions.h"

#include <search.h>

/* Overlapping extents compare equal. None is empty, and none wraps round. */
static int compare(const void *first, const void *second)
{
    const osc_rdma_extent_t *a = first;
    const osc_rdma_extent_t *b = second;
    if (a->base + (a->size - 1) < b->base) {
        return -1;
    }
    return b->base + (b->size - 1) < a->base;
}

osc_rdma_region_t *osc_rdma_regions_add(void **tree, osc_rdma_extent_t extent, const void *handle,
                                        size_t handle_bytes)
{
    osc_rdma_region_t *region = malloc(sizeof *region + handle_bytes);
    if (NULL == region) {
        return NULL;
    }
    *region = (osc_rdma_region_t){.extent = extent, .handle_bytes = handle_bytes};
    if (0 != handle_bytes) {
        memcpy(region->handle, handle, handle_bytes);
    }
    osc_rdma_region_t **node = tsearch(region, tree, compare);
    if (NULL == node || *node != region) {
        free(region);
        return NULL;
    }
    return region;
}

osc_rdma_region_t *osc_rdma_regions_overlap(void *const *tree, osc_rdma_extent_t extent)
{
    osc_rdma_region_t **node = tfind(&extent, tree, compare);
    return NULL != node ? *node : NULL;
}

void osc_rdma_regions_remove(void **tree, osc_rdma_region_t *region)
{
    (void) tdelete(region, tree, compare);
    free(region);
}

void osc_rdma_regions_clear(void **tree)
{
    tdestroy(*tree, free);
    *tree = NULL;
}

bool osc_rdma_regions_lookup(osc_rdma_regions_t *regions, uint64_t address,
                             osc_rdma_extent_t *extent, void *handle)
{
    osc_rdma_guard_enter(&regions->guard);
    const osc_rdma_region_t *region = regions->last_found;
    if (NULL == region || address - region->extent.base >= region->extent.size) {
        region = osc_rdma_regions_overlap(&regions->tree, (osc_rdma_extent_t){address, 1});
        regions->last_found = region;
    }
    if (NULL != region) {
        *extent = region->extent;
        if (NULL != handle) {
            memcpy(handle, region->handle, region->handle_bytes);
        }
    }
    osc_rdma_guard_leave(&regions->guard);
    return NULL != region;
}

osc_rdma_extent_t osc_rdma_regions_last_found(osc_rdma_regions_t *regions)
{
    osc_rdma_guard_enter(&regions->guard);
    const osc_rdma_extent_t extent
        = NULL != regions->last_found ? regions->last_found->extent : (osc_rdma_extent_t){0, 0};
    osc_rdma_guard_leave(&regions->guard);
    return extent;
}

bool osc_rdma_regions_cover(osc_rdma_regions_t *regions, const osc_rdma_run_t *run)
{
    osc_rdma_extent_t region = {0, 0};
    for (size_t i = 0; i < run->count; i++) {
        uint64_t address = run->address + i * (uint64_t) run->stride;
        for (size_t left = run->length; 0 != left;) {
            if (address - region.base >= region.size
                && !osc_rdma_regions_lookup(regions, address, &region, NULL)) {
                return false;
            }
            const size_t covered = osc_rdma_min(left, region.size - (address - region.base));
            address += covered;
            left -= covered;
        }
    }
    return true;
}
