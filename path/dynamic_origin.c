/* SPDX-License-Identifier: BSD-3-Clause */
/* An origin's copy of a peer's regions. */
#include "path/dynamic.h"

#include "path/lock.h"
#include "path/memory.h"
#include "path/wait.h"

static int read_private(osc_rdma_peer_t *peer, struct iovec remote, const void *handle, void *local)
{
    if (NULL != peer->domain->nic) {
        osc_rdma_rdma_read_private(peer, remote, NULL != peer->rdma.control_handle ? handle : NULL,
                                   local);
        return OMPI_SUCCESS;
    }
    osc_rdma_cursor_t theirs;
    osc_rdma_cursor_t ours;
    osc_rdma_cursor_over_block(&theirs, (uintptr_t) remote.iov_base, remote.iov_len);
    osc_rdma_cursor_over_block(&ours, (uintptr_t) local, remote.iov_len);
    return peer->data->read(peer, &(osc_rdma_move_t){&theirs, &ours, remote.iov_len, NULL});
}

int osc_rdma_dynamic_read_log(osc_rdma_peer_t *peer, uint64_t position,
                              osc_rdma_region_page_t *page)
{
    const size_t entry_bytes = osc_rdma_dynamic_entry_bytes(peer->domain);
    osc_rdma_log_notice_t notice;
    int status = OMPI_SUCCESS;

    osc_rdma_mutex_acquire(peer, OSC_RDMA_WORD(regions_lock));
    if (NULL != peer->control) {
        notice = peer->control->log;
    } else {
        const struct iovec remote
            = {(void *) (peer->rdma.control_address + OSC_RDMA_WORD(log)), sizeof notice};
        osc_rdma_rdma_read_private(peer, remote, peer->rdma.control_handle, &notice);
    }
    osc_rdma_dynamic_frame_page(
        peer->domain, (osc_rdma_extent_t){notice.start, notice.end - notice.start}, position, page);
    if (0 != page->count) {
        const struct iovec remote
            = {(void *) (notice.address + (page->first - page->start) * entry_bytes),
               page->count * entry_bytes};
        status = read_private(peer, remote, notice.handle, page->entries);
    }
    osc_rdma_mutex_release(peer, OSC_RDMA_WORD(regions_lock));
    return status;
}

/* Applies a page's entries, and moves `position` past each. */
static int replay(const osc_rdma_region_page_t *page, size_t entry_bytes, void **tree,
                  uint64_t *position)
{
    for (size_t i = 0; i < osc_rdma_min(page->count, sizeof page->entries / entry_bytes); i++) {
        const char *entry = page->entries + i * entry_bytes;
        osc_rdma_extent_t extent;
        memcpy(&extent, entry, sizeof extent);
        if (0 == extent.size) {
            osc_rdma_region_t *gone
                = osc_rdma_regions_overlap(tree, (osc_rdma_extent_t){extent.base, 1});
            if (NULL != gone) {
                osc_rdma_regions_remove(tree, gone);
            }
        } else if (NULL
                   == osc_rdma_regions_add(tree, extent, entry + sizeof extent,
                                           entry_bytes - sizeof extent)) {
            return OMPI_ERR_OUT_OF_RESOURCE;
        }
        ++*position;
    }
    return OMPI_SUCCESS;
}

/* A copy that begins afresh is built aside, so that other threads never miss a region that has
 * been attached all along. */
static int catch_up(osc_rdma_peer_t *peer)
{
    osc_rdma_regions_t *regions = peer->regions;
    osc_rdma_region_page_t page;
    uint64_t position = regions->position;
    void *fresh = NULL;
    void **tree = &regions->tree;
    int status;
    do {
        status = peer->path->read_regions(peer, position, &page);
        if (OMPI_SUCCESS != status) {
            break;
        }
        if (page.first != position) {
            osc_rdma_regions_clear(&fresh);
            tree = &fresh;
            position = page.first;
        }
        osc_rdma_guard_enter(&regions->guard);
        regions->last_found = NULL;
        status = replay(&page, osc_rdma_dynamic_entry_bytes(peer->domain), tree, &position);
        if (&fresh == tree && position == page.end) {
            void *outdated = regions->tree;
            regions->tree = fresh;
            fresh = outdated;
            tree = &regions->tree;
        }
        if (&fresh != tree) {
            OSC_RDMA_STORE(&regions->position, position);
        }
        osc_rdma_guard_leave(&regions->guard);
    } while (OMPI_SUCCESS == status && position < page.end);
    osc_rdma_regions_clear(&fresh);
    return status;
}

static int refresh(osc_rdma_peer_t *peer)
{
    osc_rdma_regions_t *regions = peer->regions;
    osc_rdma_wait_t wait = osc_rdma_wait(peer->domain, "the list of regions of", peer->rank);
    while (__atomic_exchange_n(&regions->refreshing, true, __ATOMIC_ACQUIRE)) {
        osc_rdma_wait_step(&wait);
    }
    const uint64_t reports = OSC_RDMA_LOAD(&peer->stale_reports);
    const int status = catch_up(peer);
    if (OMPI_SUCCESS == status) {
        OSC_RDMA_STORE(&regions->reports, reports);
    }
    OSC_RDMA_STORE(&regions->refreshing, false);
    return status;
}

static bool is_outdated(osc_rdma_peer_t *peer)
{
    if (NULL != peer->link) {
        return OSC_RDMA_LOAD(&peer->regions->reports) != OSC_RDMA_LOAD(&peer->stale_reports);
    }
    uint64_t end;
    if (NULL != peer->control) {
        end = OSC_RDMA_LOAD(&peer->control->log.end);
    } else {
        /* Not by an atomic: that would write the word back, over a store of its owner's. */
        const struct iovec remote
            = {(void *) (peer->rdma.control_address + OSC_RDMA_WORD(log.end)), sizeof end};
        osc_rdma_rdma_read_private(peer, remote, peer->rdma.control_handle, &end);
    }
    return end != OSC_RDMA_LOAD(&peer->regions->position);
}

static bool covers(osc_rdma_peer_t *peer, const osc_rdma_access_t *access, osc_rdma_extent_t bounds,
                   osc_rdma_extent_t *region)
{
    if (!osc_rdma_regions_lookup(peer->regions, bounds.base, region, NULL)) {
        return false;
    }
    if (bounds.size <= region->size - (bounds.base - region->base)) {
        return true;
    }
    osc_rdma_cursor_t target;
    osc_rdma_cursor_over(&target, &access->target, 0, access->bytes);
    for (size_t remaining = access->bytes; 0 != remaining;) {
        const osc_rdma_run_t run = osc_rdma_cursor_take(&target, remaining);
        if (!osc_rdma_regions_cover(peer->regions, &run)) {
            return false;
        }
        remaining -= run.count * run.length;
    }
    return true;
}

int osc_rdma_dynamic_check(osc_rdma_peer_t *peer, const osc_rdma_access_t *access,
                           osc_rdma_extent_t bounds)
{
    const bool own = peer == peer->domain->self;
    const uint64_t generation = OSC_RDMA_LOAD(peer->generation);
    osc_rdma_extent_t region;

    /* A peer that is reached by message tells of a detach only when an access fails. */
    bool fresh = own || NULL == peer->link;
    int status = OMPI_SUCCESS;
    if (!own && is_outdated(peer)) {
        status = refresh(peer);
        fresh = true;
    }
    while (OMPI_SUCCESS == status && !covers(peer, access, bounds, &region)) {
        status = fresh ? OMPI_ERR_RMA_RANGE : refresh(peer);
        fresh = true;
    }

    /* Threads could not read these three together, and a NIC's generation is not ours to load. */
    if (!opal_using_threads() && (own || NULL == peer->domain->nic)) {
        peer->low = OMPI_SUCCESS == status ? region.base : 0;
        peer->span = OMPI_SUCCESS == status ? region.size : 0;
        peer->checked_at = generation;
    }
    return status;
}
