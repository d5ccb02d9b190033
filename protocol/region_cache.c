/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/region_cache.h"

#include "common/wait.h"
#include "memory/heap.h"
#include "protocol/attached.h"
#include "protocol/control.h"

/* The part of a peer's log that is new to us. */
typedef struct {
    osc_rdma_log_notice_t notice;
    uint64_t first;
    char *entries;
} news_t;

bool osc_rdma_region_cache_init(osc_rdma_peer_t *peer)
{
    osc_rdma_context_t *context = peer->context;
    if (peer->rank == context->rank) {
        peer->regions = &context->attached->regions;
        peer->generation = &context->control->log.end;
    } else {
        peer->regions = calloc(1, sizeof(osc_rdma_regions_t));
        peer->generation = NULL != peer->control ? &peer->control->log.end : &peer->stale_reports;
    }
    return NULL != peer->regions;
}

void osc_rdma_region_cache_free(osc_rdma_peer_t *peer)
{
    if (NULL != peer->regions && peer->rank != peer->context->rank) {
        osc_rdma_regions_clear(&peer->regions->tree);
        free(peer->regions);
    }
}

static int read_control(osc_rdma_endpoint_t *endpoint, osc_rdma_log_reader_t read,
                        osc_rdma_extent_t part, void *local)
{
    if (NULL == endpoint->peer->control) {
        return 0 != part.size ? read(endpoint, part, NULL, local) : OMPI_SUCCESS;
    }
    memcpy(local, (char *) endpoint->peer->control + part.base, part.size);
    return OMPI_SUCCESS;
}

static int read_news(osc_rdma_endpoint_t *endpoint, osc_rdma_log_reader_t read, news_t *news)
{
    const osc_rdma_peer_t *peer = endpoint->peer;
    const size_t entry_bytes = osc_rdma_log_entry_bytes(peer->context);
    const osc_rdma_log_notice_t *notice = &news->notice;
    _Alignas(uint64_t) unsigned char key[OSC_RDMA_LARGEST_KEY];
    int status = read_control(
        endpoint, read, (osc_rdma_extent_t){OSC_RDMA_WORD(log), sizeof *notice}, &news->notice);
    if (OMPI_SUCCESS == status) {
        status
            = read_control(endpoint, read,
                           (osc_rdma_extent_t){osc_rdma_control_log_key(peer->context, peer->rank),
                                               osc_rdma_region_key_bytes(peer->context)},
                           key);
    }
    news->first = osc_rdma_max(peer->regions->position, notice->start);
    if (OMPI_SUCCESS != status || news->first >= notice->end) {
        return status;
    }
    const osc_rdma_extent_t part = {notice->address + (news->first - notice->start) * entry_bytes,
                                    (notice->end - news->first) * entry_bytes};
    news->entries = calloc(1, part.size);
    return NULL != news->entries ? read(endpoint, part, key, news->entries)
                                 : OMPI_ERR_OUT_OF_RESOURCE;
}

/* Moves `first` past each entry that it has applied. */
static int replay(const osc_rdma_context_t *context, news_t *news, void **tree)
{
    for (const char *next = news->entries; news->first < news->notice.end;
         news->first++, next += osc_rdma_log_entry_bytes(context)) {
        const osc_rdma_log_entry_t *entry = (const osc_rdma_log_entry_t *) next;
        osc_rdma_region_t *old
            = osc_rdma_regions_overlap(tree, (osc_rdma_extent_t){entry->extent.base, 1});
        if (NULL != old) {
            osc_rdma_regions_remove(tree, old);
        }
        if (0 != entry->extent.size
            && NULL
                   == osc_rdma_regions_add(tree, entry, entry + 1,
                                           osc_rdma_region_key_bytes(context))) {
            return OMPI_ERR_OUT_OF_RESOURCE;
        }
    }
    return OMPI_SUCCESS;
}

/* In one turn of the lock, so that other threads never miss a region that has been there all along.
 */
static int take_in(const osc_rdma_peer_t *peer, news_t *news)
{
    osc_rdma_regions_t *regions = peer->regions;
    osc_rdma_thread_lock(&regions->lock);
    regions->last_found = NULL;
    if (news->first != regions->position) {
        osc_rdma_regions_clear(&regions->tree);
    }
    const int status = replay(peer->context, news, &regions->tree);
    OSC_RDMA_STORE(&regions->position, news->first);
    osc_rdma_thread_unlock(&regions->lock);
    return status;
}

int osc_rdma_region_cache_follow_log(osc_rdma_endpoint_t *endpoint, osc_rdma_log_reader_t read)
{
    osc_rdma_peer_t *peer = endpoint->peer;
    osc_rdma_regions_t *regions = peer->regions;
    if (osc_rdma_control_read(peer, OSC_RDMA_WORD(log.end)) == OSC_RDMA_LOAD(&regions->position)) {
        return OMPI_SUCCESS;
    }
    news_t news = {0};
    osc_rdma_take_turn(&regions->syncing,
                       osc_rdma_wait(peer->context, "the list of regions of", peer->rank));
    const uint32_t ticket = osc_rdma_regions_lock(peer);
    int status = read_news(endpoint, read, &news);
    osc_rdma_regions_unlock(peer, ticket);
    if (OMPI_SUCCESS == status) {
        status = take_in(peer, &news);
    }
    osc_rdma_end_turn(&regions->syncing);
    free(news.entries);
    return status;
}

int osc_rdma_region_cache_expire(osc_rdma_endpoint_t *endpoint)
{
    osc_rdma_regions_t *regions = endpoint->peer->regions;
    const uint64_t generation = OSC_RDMA_LOAD(endpoint->peer->generation);
    if (generation != OSC_RDMA_LOAD(&regions->position)) {
        osc_rdma_thread_lock(&regions->lock);
        regions->last_found = NULL;
        osc_rdma_regions_clear(&regions->tree);
        OSC_RDMA_STORE(&regions->position, generation);
        osc_rdma_thread_unlock(&regions->lock);
    }
    return OMPI_SUCCESS;
}

/* Asks the peer, and keeps its answer in place of whatever that contradicts. */
static int ask_peer(void *argument, uint64_t address, osc_rdma_extent_t *region)
{
    const osc_rdma_peer_t *peer = argument;
    osc_rdma_endpoint_t *endpoint = peer->endpoint;
    osc_rdma_regions_t *regions = peer->regions;
    if (NULL == endpoint->ops->find_region || peer == peer->context->self) {
        return OMPI_ERR_RMA_RANGE;
    }
    const int status = endpoint->ops->find_region(endpoint, address, region);
    if (OMPI_SUCCESS != status || address - region->base >= region->size) {
        return OMPI_SUCCESS != status ? status : OMPI_ERR_RMA_RANGE;
    }
    osc_rdma_thread_lock(&regions->lock);
    regions->last_found = NULL;
    for (osc_rdma_region_t *old;
         NULL != (old = osc_rdma_regions_overlap(&regions->tree, *region));) {
        osc_rdma_regions_remove(&regions->tree, old);
    }
    (void) osc_rdma_regions_add(&regions->tree,
                                &(osc_rdma_log_entry_t){*region, OSC_RDMA_NOT_IN_HEAP}, NULL, 0);
    osc_rdma_thread_unlock(&regions->lock);
    return OMPI_SUCCESS;
}

static int check_each_run(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    osc_rdma_cursor_t target;
    int status = OMPI_SUCCESS;
    osc_rdma_cursor_over(&target, &access->target, 0, access->bytes);
    for (size_t remaining = access->bytes; 0 != remaining && OMPI_SUCCESS == status;) {
        const osc_rdma_run_t run = osc_rdma_cursor_take(&target, remaining);
        status = osc_rdma_regions_check(peer->regions, &run, ask_peer, peer);
        remaining -= run.count * run.length;
    }
    return status;
}

/* Maps it if it came from MPI_Alloc_mem. That is tried once. */
static bool is_mapped(const osc_rdma_peer_t *peer, osc_rdma_region_t *region)
{
    const osc_rdma_context_t *context = peer->context;
    if (OSC_RDMA_NOT_IN_HEAP != region->heap_offset && NULL != peer->control && context->may_map
        && peer != context->self) {
        const osc_rdma_heap_address_t address = {peer->control->heap, region->heap_offset};
        region->mapped = osc_rdma_heap_map(&address, region->extent.size, &region->segment);
        region->heap_offset = OSC_RDMA_NOT_IN_HEAP;
    }
    return NULL != region->mapped;
}

/* The extent of the one cached region that holds all of `bounds`, or an empty one. */
static osc_rdma_extent_t holder_of(const osc_rdma_peer_t *peer, osc_rdma_extent_t bounds,
                                   osc_rdma_region_t **mapped)
{
    osc_rdma_extent_t extent = {0};
    osc_rdma_thread_lock(&peer->regions->lock);
    osc_rdma_region_t *region = osc_rdma_regions_find(peer->regions, bounds.base);
    if (NULL != region && osc_rdma_extent_holds(region->extent, bounds.base, bounds.size)) {
        extent = region->extent;
        if (is_mapped(peer, region)) {
            osc_rdma_thread_add(&region->users, 1);
            *mapped = region;
        }
    }
    osc_rdma_thread_unlock(&peer->regions->lock);
    return extent;
}

/* Lets the fast paths serve the next accesses to that region. */
static void remember(osc_rdma_peer_t *peer, osc_rdma_extent_t extent,
                     const osc_rdma_region_t *mapped, uint64_t generation)
{
    peer->low = extent.base;
    peer->span = extent.size;
    peer->checked_at = generation;
    if (peer != peer->context->self) {
        peer->direct_data = NULL != mapped;
        peer->direct_accumulate = NULL != mapped && !peer->context->lock_free;
        peer->mapped_base = NULL != mapped ? (uintptr_t) mapped->mapped - extent.base : 0;
    }
}

int osc_rdma_region_cache_check(osc_rdma_peer_t *peer, const osc_rdma_access_t *access,
                                osc_rdma_extent_t bounds, osc_rdma_region_t **mapped)
{
    const bool own = peer == peer->context->self;
    const uint64_t generation = OSC_RDMA_LOAD(peer->generation);
    osc_rdma_extent_t extent = {0};
    *mapped = NULL;
    int status = own ? OMPI_SUCCESS : peer->endpoint->ops->sync_regions(peer->endpoint);
    if (OMPI_SUCCESS == status && 0 == (extent = holder_of(peer, bounds, mapped)).size) {
        status = check_each_run(peer, access);
    }

    /* Threads could not read it all together, and a NIC's generation is not ours to load. Threads
     * may have been turned on since the last time, though. */
    if (!opal_using_threads() && (own || !peer->context->nic_atomics)) {
        remember(peer, extent, *mapped, generation);
    } else if (0 != OSC_RDMA_PEEK(&peer->span)) {
        OSC_RDMA_POKE(&peer->span, 0);
    }
    return status;
}
