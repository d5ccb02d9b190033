/* SPDX-License-Identifier: BSD-3-Clause */
/* A change holds regions_lock, which keeps out other threads and those who read the log, and then
 * the thread lock of the tree, which keeps out callbacks. */
#include "protocol/attached.h"

#include "memory/heap.h"
#include "protocol/control.h"

enum { FIRST_CAPACITY = 64 };

static bool expose(const osc_rdma_context_t *context, osc_rdma_extent_t extent,
                   osc_rdma_registration_t **registration, void *key)
{
    osc_rdma_iface_t *network = context->network;
    *registration = NULL;
    return NULL == network || network->transport->expose(network, extent, registration, key);
}

static void withdraw(const osc_rdma_context_t *context, osc_rdma_registration_t *registration)
{
    if (NULL != registration) {
        context->network->transport->withdraw(context->network, registration);
    }
}

static char *entry_at(const osc_rdma_context_t *context, const osc_rdma_log_t *log, uint64_t serial)
{
    return log->entries + (serial - log->start) * osc_rdma_log_entry_bytes(context);
}

static void append(osc_rdma_context_t *context, const osc_rdma_region_t *region, bool attaches)
{
    osc_rdma_log_t *log = &context->attached->log;
    const osc_rdma_log_entry_t entry
        = {{region->extent.base, attaches ? region->extent.size : 0}, region->heap_offset};
    assert(log->end - log->start < log->capacity);
    char *place = entry_at(context, log, log->end++);
    memcpy(place, &entry, sizeof entry);
    memcpy(place + sizeof entry, region->key, region->key_bytes);
}

static void keep_live_entries(osc_rdma_context_t *context, const osc_rdma_log_t *old)
{
    osc_rdma_attached_t *attached = context->attached;
    for (uint64_t serial = old->start; serial < old->end; serial++) {
        const osc_rdma_log_entry_t *entry = (osc_rdma_log_entry_t *) entry_at(context, old, serial);
        osc_rdma_region_t *region = osc_rdma_regions_overlap(
            &attached->regions.tree, (osc_rdma_extent_t){entry->extent.base, 1});
        if (NULL != region && serial == region->serial) {
            region->serial = attached->log.end;
            append(context, region, true);
        }
    }
}

/* Makes room for an attach, and for the detach of every region, which then cannot fail. */
static osc_rdma_attach_t make_room(osc_rdma_context_t *context)
{
    osc_rdma_attached_t *attached = context->attached;
    const osc_rdma_log_t old = attached->log;
    if (old.end - old.start + attached->count + 2 <= old.capacity) {
        return OSC_RDMA_ATTACHED;
    }
    osc_rdma_log_t log = {
        .capacity = 4 * attached->count + FIRST_CAPACITY, .start = old.end + 1, .end = old.end + 1};
    const size_t bytes = log.capacity * osc_rdma_log_entry_bytes(context);
    unsigned char key[OSC_RDMA_LARGEST_KEY];
    if (NULL == (log.entries = calloc(1, bytes))) {
        return OSC_RDMA_ATTACH_NO_MEMORY;
    }
    if (!expose(context, (osc_rdma_extent_t){(uintptr_t) log.entries, bytes}, &log.registration,
                key)) {
        free(log.entries);
        return OSC_RDMA_ATTACH_UNREGISTERED;
    }
    memcpy((char *) context->control + osc_rdma_control_log_key(context, context->rank), key,
           osc_rdma_region_key_bytes(context));
    attached->log = log;
    keep_live_entries(context, &old);
    withdraw(context, old.registration);
    free(old.entries);
    return OSC_RDMA_ATTACHED;
}

static void publish_and_unlock(osc_rdma_context_t *context, uint32_t ticket)
{
    const osc_rdma_log_t *log = &context->attached->log;
    osc_rdma_log_notice_t *notice = &context->control->log;
    notice->start = log->start;
    notice->address = (uintptr_t) log->entries;
    OSC_RDMA_STORE(&notice->end, log->end);
    osc_rdma_full_fence();
    osc_rdma_regions_unlock(context->self, ticket);
}

/* Several empty regions may start at one address; `serial` counts them. */
static osc_rdma_attach_t attach_empty(osc_rdma_attached_t *attached, uint64_t base)
{
    const osc_rdma_log_entry_t point = {.extent = {base, 1}};
    osc_rdma_region_t *region = osc_rdma_regions_overlap(&attached->empty_regions, point.extent);
    if (NULL == region) {
        region = osc_rdma_regions_add(&attached->empty_regions, &point, NULL, 0);
    }
    if (NULL == region) {
        return OSC_RDMA_ATTACH_NO_MEMORY;
    }
    region->serial++;
    return OSC_RDMA_ATTACHED;
}

static uint64_t heap_offset_of(const osc_rdma_context_t *context, osc_rdma_extent_t extent)
{
    const osc_rdma_heap_address_t address = osc_rdma_heap_find(extent);
    if (0 == address.file.pid) {
        return OSC_RDMA_NOT_IN_HEAP;
    }
    if (0 == context->control->heap.pid) {
        context->control->heap = address.file;
    }
    return address.offset;
}

static osc_rdma_attach_t attach_memory(osc_rdma_context_t *context, osc_rdma_extent_t extent)
{
    osc_rdma_attached_t *attached = context->attached;
    if (NULL != osc_rdma_regions_overlap(&attached->regions.tree, extent)) {
        return OSC_RDMA_ATTACH_OVERLAPS;
    }
    const osc_rdma_attach_t outcome = make_room(context);
    if (OSC_RDMA_ATTACHED != outcome) {
        return outcome;
    }
    const osc_rdma_log_entry_t entry = {extent, heap_offset_of(context, extent)};
    osc_rdma_registration_t *registration;
    unsigned char key[OSC_RDMA_LARGEST_KEY];
    if (!expose(context, extent, &registration, key)) {
        return OSC_RDMA_ATTACH_UNREGISTERED;
    }

    osc_rdma_thread_lock(&attached->regions.lock);
    osc_rdma_region_t *region = osc_rdma_regions_add(&attached->regions.tree, &entry, key,
                                                     osc_rdma_region_key_bytes(context));
    osc_rdma_thread_unlock(&attached->regions.lock);
    if (NULL == region) {
        withdraw(context, registration);
        return OSC_RDMA_ATTACH_NO_MEMORY;
    }
    region->registration = registration;
    region->serial = attached->log.end;
    attached->count++;
    append(context, region, true);
    return OSC_RDMA_ATTACHED;
}

osc_rdma_attach_t osc_rdma_attach_region(osc_rdma_context_t *context, osc_rdma_extent_t extent)
{
    const uint32_t ticket = osc_rdma_regions_lock(context->self);
    const osc_rdma_attach_t outcome = 0 == extent.size
                                          ? attach_empty(context->attached, extent.base)
                                          : attach_memory(context, extent);
    publish_and_unlock(context, ticket);
    return outcome;
}

static void forget(osc_rdma_context_t *context, osc_rdma_region_t *region)
{
    osc_rdma_attached_t *attached = context->attached;
    osc_rdma_registration_t *registration = region->registration;
    append(context, region, false);
    attached->count--;
    osc_rdma_thread_lock(&attached->regions.lock);
    attached->regions.last_found = NULL;
    osc_rdma_regions_remove(&attached->regions.tree, region);
    osc_rdma_thread_unlock(&attached->regions.lock);
    withdraw(context, registration);
}

bool osc_rdma_detach_region(osc_rdma_context_t *context, uint64_t base)
{
    osc_rdma_attached_t *attached = context->attached;
    const osc_rdma_extent_t point = {base, 1};
    const uint32_t ticket = osc_rdma_regions_lock(context->self);
    osc_rdma_region_t *empty = osc_rdma_regions_overlap(&attached->empty_regions, point);
    osc_rdma_region_t *region = osc_rdma_regions_overlap(&attached->regions.tree, point);
    const bool found = NULL != empty || (NULL != region && base == region->extent.base);
    if (NULL != empty && 0 == --empty->serial) {
        osc_rdma_regions_remove(&attached->empty_regions, empty);
    } else if (NULL == empty && found) {
        forget(context, region);
    }
    publish_and_unlock(context, ticket);
    return found;
}

void osc_rdma_detach_all(osc_rdma_context_t *context)
{
    osc_rdma_attached_t *attached = context->attached;
    const osc_rdma_extent_t everything = {0, UINT64_MAX};
    osc_rdma_region_t *region;
    while (NULL != (region = osc_rdma_regions_overlap(&attached->regions.tree, everything))) {
        forget(context, region);
    }
    osc_rdma_regions_clear(&attached->empty_regions);
    withdraw(context, attached->log.registration);
    free(attached->log.entries);
}
