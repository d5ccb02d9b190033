/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/regions.h"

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

osc_rdma_region_t *osc_rdma_regions_add(void **tree, const osc_rdma_log_entry_t *entry,
                                        const void *key, size_t key_bytes)
{
    osc_rdma_region_t *region = malloc(sizeof *region + key_bytes);
    if (NULL == region) {
        return NULL;
    }
    *region = (osc_rdma_region_t){.extent = entry->extent,
                                  .heap_offset = entry->heap_offset,
                                  .users = 1,
                                  .key_bytes = key_bytes};
    if (0 != key_bytes) {
        memcpy(region->key, key, key_bytes);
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

void osc_rdma_region_release(osc_rdma_region_t *region)
{
    if (0 == osc_rdma_thread_add(&region->users, -1)) {
        osc_rdma_segment_destroy(&region->segment);
        free(region);
    }
}

void osc_rdma_regions_remove(void **tree, osc_rdma_region_t *region)
{
    (void) tdelete(region, tree, compare);
    osc_rdma_region_release(region);
}

static void release(void *region)
{
    osc_rdma_region_release(region);
}

void osc_rdma_regions_clear(void **tree)
{
    tdestroy(*tree, release);
    *tree = NULL;
}

osc_rdma_region_t *osc_rdma_regions_find(osc_rdma_regions_t *regions, uint64_t address)
{
    const osc_rdma_region_t *last = regions->last_found;
    assert(osc_rdma_holds(&regions->lock));
    if (NULL == last || address - last->extent.base >= last->extent.size) {
        regions->last_found
            = osc_rdma_regions_overlap(&regions->tree, (osc_rdma_extent_t){address, 1});
    }
    return regions->last_found;
}

bool osc_rdma_regions_lookup(osc_rdma_regions_t *regions, uint64_t address,
                             osc_rdma_extent_t *extent, void *key)
{
    osc_rdma_thread_lock(&regions->lock);
    const osc_rdma_region_t *region = osc_rdma_regions_find(regions, address);
    if (NULL != region) {
        *extent = region->extent;
        if (NULL != key) {
            memcpy(key, region->key, region->key_bytes);
        }
    }
    osc_rdma_thread_unlock(&regions->lock);
    return NULL != region;
}

osc_rdma_extent_t osc_rdma_regions_last_found(osc_rdma_regions_t *regions)
{
    osc_rdma_thread_lock(&regions->lock);
    const osc_rdma_extent_t extent
        = NULL != regions->last_found ? regions->last_found->extent : (osc_rdma_extent_t){0, 0};
    osc_rdma_thread_unlock(&regions->lock);
    return extent;
}

int osc_rdma_regions_check(osc_rdma_regions_t *regions, const osc_rdma_run_t *run,
                           osc_rdma_region_finder_t find, void *argument)
{
    osc_rdma_extent_t region = {0, 0};
    for (size_t i = 0; i < run->count; i++) {
        uint64_t address = run->address + i * (uint64_t) run->stride;
        for (size_t left = run->length; 0 != left;) {
            if (address - region.base >= region.size
                && !osc_rdma_regions_lookup(regions, address, &region, NULL)) {
                const int status
                    = NULL != find ? find(argument, address, &region) : OMPI_ERR_RMA_RANGE;
                if (OMPI_SUCCESS != status) {
                    return status;
                }
            }
            const size_t covered = osc_rdma_min(left, region.size - (address - region.base));
            address += covered;
            left -= covered;
        }
    }
    return OMPI_SUCCESS;
}
