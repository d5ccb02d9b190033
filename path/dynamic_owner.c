/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank's own regions, and the log through which others learn of them.
 *
 * A change holds regions_lock, which keeps out other threads and those who read the log remotely,
 * and then the guard of the tree, which keeps out callbacks. */
#include "path/dynamic.h"

#include "path/lock.h"
#include "path/nic.h"

enum { FIRST_CAPACITY = 64 };

static size_t handle_bytes_of(const osc_rdma_domain_t *domain)
{
    return NULL != domain->nic ? domain->nic->handle_bytes : 0;
}

size_t osc_rdma_dynamic_entry_bytes(const osc_rdma_domain_t *domain)
{
    return sizeof(osc_rdma_extent_t) + handle_bytes_of(domain);
}

static char *entry_at(const osc_rdma_domain_t *domain, uint64_t serial)
{
    return domain->log.entries
           + (serial - domain->log.start) * osc_rdma_dynamic_entry_bytes(domain);
}

static void free_entries(osc_rdma_domain_t *domain, const osc_rdma_region_log_t *log)
{
    if (NULL != domain->nic) {
        osc_rdma_nic_deregister(domain->nic, log->registration);
    }
    free(log->entries);
}

/* Writes the live entries, under new serials, into the log as it now is. */
static void keep_live_entries(osc_rdma_domain_t *domain, const osc_rdma_region_log_t *old)
{
    const size_t entry_bytes = osc_rdma_dynamic_entry_bytes(domain);
    domain->log.start = domain->log.end = old->end + 1;
    for (uint64_t serial = old->start; serial < old->end; serial++) {
        const char *entry = old->entries + (serial - old->start) * entry_bytes;
        const osc_rdma_extent_t extent = {((const osc_rdma_extent_t *) entry)->base, 1};
        osc_rdma_region_t *region = osc_rdma_regions_overlap(&domain->attached.tree, extent);
        if (NULL != region && serial == region->serial) {
            region->serial = domain->log.end++;
            memmove(entry_at(domain, region->serial), entry, entry_bytes);
        }
    }
}

/* Makes room for an attach, and for the detach of every region, which then cannot fail. */
static osc_rdma_attach_t make_room(osc_rdma_domain_t *domain)
{
    const osc_rdma_region_log_t old = domain->log;
    if (old.end - old.start + old.live + 2 <= old.capacity) {
        return OSC_RDMA_ATTACHED;
    }
    const size_t capacity = 4 * old.live + FIRST_CAPACITY;
    const size_t bytes = capacity * osc_rdma_dynamic_entry_bytes(domain);
    mca_btl_base_registration_handle_t *registration = NULL;
    char *entries = calloc(1, bytes);
    if (NULL == entries) {
        return OSC_RDMA_ATTACH_NO_MEMORY;
    }
    if (NULL != domain->nic
        && OMPI_SUCCESS != osc_rdma_nic_register(domain->nic, entries, bytes, &registration)) {
        free(entries);
        return OSC_RDMA_ATTACH_UNREGISTERED;
    }

    osc_rdma_guard_enter(&domain->attached.guard);
    domain->log.entries = entries;
    domain->log.capacity = capacity;
    domain->log.registration = registration;
    keep_live_entries(domain, &old);
    osc_rdma_guard_leave(&domain->attached.guard);
    free_entries(domain, &old);
    return OSC_RDMA_ATTACHED;
}

static void append(osc_rdma_domain_t *domain, osc_rdma_extent_t extent,
                   const osc_rdma_region_t *region)
{
    char *entry = entry_at(domain, domain->log.end++);
    memcpy(entry, &extent, sizeof extent);
    memcpy(entry + sizeof extent, region->handle, region->handle_bytes);
}

static void publish_and_unlock(osc_rdma_domain_t *domain)
{
    osc_rdma_log_notice_t *notice = &domain->control->log;
    notice->start = domain->log.start;
    notice->address = (uintptr_t) domain->log.entries;
    if (NULL != domain->nic) {
        osc_rdma_nic_export(domain->nic, domain->log.registration, notice->handle);
    }
    OSC_RDMA_STORE(&notice->end, domain->log.end);
    osc_rdma_mutex_release(domain->self, OSC_RDMA_WORD(regions_lock));
}

/* Several empty regions may start at one address; `serial` counts them. */
static osc_rdma_attach_t attach_empty(osc_rdma_domain_t *domain, uint64_t base)
{
    const osc_rdma_extent_t point = {base, 1};
    osc_rdma_region_t *region = osc_rdma_regions_overlap(&domain->log.empty_regions, point);
    if (NULL == region) {
        region = osc_rdma_regions_add(&domain->log.empty_regions, point, NULL, 0);
    }
    if (NULL == region) {
        return OSC_RDMA_ATTACH_NO_MEMORY;
    }
    region->serial++;
    return OSC_RDMA_ATTACHED;
}

static osc_rdma_attach_t attach_memory(osc_rdma_domain_t *domain, osc_rdma_extent_t extent)
{
    if (NULL != osc_rdma_regions_overlap(&domain->attached.tree, extent)) {
        return OSC_RDMA_ATTACH_OVERLAPS;
    }
    const osc_rdma_attach_t outcome = make_room(domain);
    if (OSC_RDMA_ATTACHED != outcome) {
        return outcome;
    }
    mca_btl_base_registration_handle_t *registration = NULL;
    unsigned char handle[MCA_BTL_REG_HANDLE_MAX_SIZE];
    if (NULL != domain->nic) {
        if (OMPI_SUCCESS
            != osc_rdma_nic_register(domain->nic, (void *) extent.base, extent.size,
                                     &registration)) {
            return OSC_RDMA_ATTACH_UNREGISTERED;
        }
        osc_rdma_nic_export(domain->nic, registration, handle);
    }

    osc_rdma_guard_enter(&domain->attached.guard);
    osc_rdma_region_t *region
        = osc_rdma_regions_add(&domain->attached.tree, extent, handle, handle_bytes_of(domain));
    if (NULL != region) {
        region->registration = registration;
        region->serial = domain->log.end;
        domain->log.live++;
        append(domain, extent, region);
    }
    osc_rdma_guard_leave(&domain->attached.guard);
    if (NULL == region && NULL != domain->nic) {
        osc_rdma_nic_deregister(domain->nic, registration);
    }
    return NULL != region ? OSC_RDMA_ATTACHED : OSC_RDMA_ATTACH_NO_MEMORY;
}

osc_rdma_attach_t osc_rdma_dynamic_attach(osc_rdma_domain_t *domain, osc_rdma_extent_t extent)
{
    osc_rdma_mutex_acquire(domain->self, OSC_RDMA_WORD(regions_lock));
    const osc_rdma_attach_t outcome
        = 0 == extent.size ? attach_empty(domain, extent.base) : attach_memory(domain, extent);
    publish_and_unlock(domain);
    return outcome;
}

static void forget(osc_rdma_domain_t *domain, osc_rdma_region_t *region)
{
    mca_btl_base_registration_handle_t *registration = region->registration;
    osc_rdma_guard_enter(&domain->attached.guard);
    append(domain, (osc_rdma_extent_t){region->extent.base, 0}, region);
    domain->log.live--;
    domain->attached.last_found = NULL;
    osc_rdma_regions_remove(&domain->attached.tree, region);
    osc_rdma_guard_leave(&domain->attached.guard);
    if (NULL != domain->nic) {
        osc_rdma_nic_deregister(domain->nic, registration);
    }
}

int osc_rdma_dynamic_detach(osc_rdma_domain_t *domain, uint64_t base)
{
    const osc_rdma_extent_t point = {base, 1};
    int status = OMPI_SUCCESS;
    osc_rdma_mutex_acquire(domain->self, OSC_RDMA_WORD(regions_lock));
    osc_rdma_region_t *empty = osc_rdma_regions_overlap(&domain->log.empty_regions, point);
    osc_rdma_region_t *region = osc_rdma_regions_overlap(&domain->attached.tree, point);
    if (NULL != empty) {
        if (0 == --empty->serial) {
            osc_rdma_regions_remove(&domain->log.empty_regions, empty);
        }
    } else if (NULL != region && base == region->extent.base) {
        forget(domain, region);
    } else {
        status = OMPI_ERR_NOT_FOUND;
    }
    publish_and_unlock(domain);
    return status;
}

void osc_rdma_dynamic_free(osc_rdma_domain_t *domain)
{
    const osc_rdma_extent_t everything = {0, UINT64_MAX};
    osc_rdma_region_t *region;
    while (NULL != (region = osc_rdma_regions_overlap(&domain->attached.tree, everything))) {
        forget(domain, region);
    }
    osc_rdma_regions_clear(&domain->log.empty_regions);
    free_entries(domain, &domain->log);
}

void osc_rdma_dynamic_frame_page(const osc_rdma_domain_t *domain, osc_rdma_extent_t log,
                                 uint64_t position, osc_rdma_region_page_t *page)
{
    page->start = log.base;
    page->end = log.base + log.size;
    page->first = osc_rdma_min(osc_rdma_max(position, page->start), page->end);
    page->count = osc_rdma_min(page->end - page->first,
                               sizeof page->entries / osc_rdma_dynamic_entry_bytes(domain));
}

void osc_rdma_dynamic_copy_log(osc_rdma_domain_t *domain, uint64_t position,
                               osc_rdma_region_page_t *page)
{
    const osc_rdma_region_log_t *log = &domain->log;
    memset(page, 0, sizeof *page);
    osc_rdma_guard_enter(&domain->attached.guard);
    osc_rdma_dynamic_frame_page(domain, (osc_rdma_extent_t){log->start, log->end - log->start},
                                position, page);
    if (0 != page->count) {
        memcpy(page->entries, entry_at(domain, page->first),
               page->count * osc_rdma_dynamic_entry_bytes(domain));
    }
    osc_rdma_guard_leave(&domain->attached.guard);
}
