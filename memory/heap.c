/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/heap.h"

#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/settings.h"
#include "opal/mca/mpool/base/base.h"

enum {
    SMALLEST = 64 << 10,
    MOST_ALLOCATIONS = 8192, /* each is a mapping, of which Linux allows 65,530 */
    /* Programs allocate and free a buffer for each transfer, and new pages are slow. */
    MOST_SPARES = 16,
    SPARE_BYTES = 64 << 20,
    PRIORITY = 60, /* ahead of the default pool's 50 */
};

typedef struct {
    opal_list_item_t item;
    osc_rdma_extent_t memory;
    uint64_t offset;
    void *snapshot; /* during a fork */
} allocation_t;

/* A real mutex, since any thread may fork. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool serving;
static osc_rdma_segment_t file;
static osc_rdma_locator_t locator;
static uint64_t file_end;
static opal_list_t live, spares; /* the latter newest first */
static size_t spare_bytes;
static void *by_address; /* the extents of the live ones */
static mca_base_component_list_item_t *list_entry;

static int compare(const void *first, const void *second)
{
    const osc_rdma_extent_t *a = first;
    const osc_rdma_extent_t *b = second;
    return osc_rdma_extents_overlap(*a, *b) ? 0 : a->base < b->base ? -1 : 1;
}

static allocation_t *holder_of(uint64_t address)
{
    osc_rdma_extent_t **node = tfind(&(osc_rdma_extent_t){address, 1}, &by_address, compare);
    return NULL != node ? OSC_RDMA_CONTAINER(*node, allocation_t, memory) : NULL;
}

static void destroy(allocation_t *allocation)
{
    (void) munmap((void *) allocation->memory.base, allocation->memory.size);
    (void) fallocate(file.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                     (off_t) allocation->offset, (off_t) allocation->memory.size);
    if (allocation->offset + allocation->memory.size == file_end) {
        file_end = allocation->offset;
    }
    free(allocation);
}

static void trim_spares(size_t most)
{
    while (opal_list_get_size(&spares) > most || spare_bytes > SPARE_BYTES) {
        allocation_t *oldest = (allocation_t *) opal_list_remove_last(&spares);
        spare_bytes -= oldest->memory.size;
        destroy(oldest);
    }
}

static allocation_t *take_spare(size_t bytes, size_t alignment)
{
    allocation_t *spare;
    OPAL_LIST_FOREACH (spare, &spares, allocation_t) {
        if (spare->memory.size >= bytes && spare->memory.size / 2 <= bytes
            && 0 == spare->memory.base % alignment) {
            opal_list_remove_item(&spares, &spare->item);
            spare_bytes -= spare->memory.size;
            return spare;
        }
    }
    return NULL;
}

static allocation_t *extend_file(size_t bytes, size_t alignment)
{
    if (!file.is_open && 0 != osc_rdma_segment_create(&file, false, &locator)) {
        osc_rdma_segment_close(&file);
        return NULL;
    }
    osc_rdma_segment_t view = file;
    allocation_t *allocation = calloc(1, sizeof *allocation);
    if (NULL == allocation || 0 != osc_rdma_segment_check_size(&file, bytes)
        || 0 != osc_rdma_segment_resize(&file, file_end + bytes)
        || 0 != osc_rdma_segment_reserve(&file, file_end, bytes)
        || 0 != osc_rdma_segment_map(&view, (osc_rdma_extent_t){file_end, bytes}, alignment)) {
        free(allocation);
        return NULL;
    }
    OBJ_CONSTRUCT(&allocation->item, opal_list_item_t);
    allocation->memory = (osc_rdma_extent_t){(uintptr_t) view.base, bytes};
    allocation->offset = file_end;
    file_end += bytes;
    return allocation;
}

static void *allocate(OSC_RDMA_UNUSED mca_mpool_base_module_t *pool, size_t bytes, size_t alignment,
                      OSC_RDMA_UNUSED uint32_t flags)
{
    if (bytes < SMALLEST || bytes > INT64_MAX / 2 || 1 != __builtin_popcountl(alignment)) {
        return NULL;
    }
    allocation_t *allocation = NULL;
    bytes = OPAL_ALIGN(bytes, osc_rdma_page_bytes(), size_t);
    pthread_mutex_lock(&mutex);
    if (serving && opal_list_get_size(&live) < MOST_ALLOCATIONS) {
        allocation = take_spare(bytes, alignment);
        allocation = NULL != allocation ? allocation : extend_file(bytes, alignment);
    }
    if (NULL != allocation && NULL == tsearch(&allocation->memory, &by_address, compare)) {
        destroy(allocation);
        allocation = NULL;
    }
    if (NULL != allocation) {
        opal_list_append(&live, &allocation->item);
    }
    pthread_mutex_unlock(&mutex);
    return NULL != allocation ? (void *) allocation->memory.base : NULL;
}

static void release(OSC_RDMA_UNUSED mca_mpool_base_module_t *pool, void *memory)
{
    pthread_mutex_lock(&mutex);
    allocation_t *allocation = serving ? holder_of((uintptr_t) memory) : NULL;
    if (NULL != allocation) {
        (void) tdelete(&allocation->memory, &by_address, compare);
        opal_list_remove_item(&live, &allocation->item);
        opal_list_prepend(&spares, &allocation->item);
        spare_bytes += allocation->memory.size;
        trim_spares(MOST_SPARES);
    }
    pthread_mutex_unlock(&mutex);
}

osc_rdma_heap_address_t osc_rdma_heap_find(osc_rdma_extent_t memory)
{
    osc_rdma_heap_address_t address = {0};
    pthread_mutex_lock(&mutex);
    const allocation_t *allocation = serving && 0 != memory.size ? holder_of(memory.base) : NULL;
    if (NULL != allocation && osc_rdma_extent_holds(allocation->memory, memory.base, memory.size)) {
        address = (osc_rdma_heap_address_t){locator, allocation->offset + memory.base
                                                         - allocation->memory.base};
    }
    pthread_mutex_unlock(&mutex);
    return address;
}

char *osc_rdma_heap_map(const osc_rdma_heap_address_t *address, size_t bytes,
                        osc_rdma_segment_t *segment)
{
    const size_t skew = address->offset % osc_rdma_page_bytes();
    const osc_rdma_extent_t pages = {address->offset - skew, skew + bytes};
    return 0 != address->file.pid && 0 == osc_rdma_segment_join(segment, &address->file, pages)
               ? segment->base + skew
               : NULL;
}

/* Copies the pages that exist, since reading the others would make them. */
static void *take_snapshot(const allocation_t *allocation)
{
    const off_t start = (off_t) allocation->offset;
    const off_t end = start + (off_t) allocation->memory.size;
    char *copy = mmap(NULL, allocation->memory.size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (off_t data = lseek(file.descriptor, start, SEEK_DATA);
         MAP_FAILED != copy && data >= 0 && data < end;) {
        const off_t hole
            = (off_t) osc_rdma_min((size_t) lseek(file.descriptor, data, SEEK_HOLE), (size_t) end);
        memcpy(copy + (data - start), (char *) allocation->memory.base + (data - start),
               (size_t) (hole - data));
        data = lseek(file.descriptor, hole, SEEK_DATA);
    }
    return MAP_FAILED != copy ? copy : NULL;
}

static size_t available_memory(void)
{
    size_t kib = 0;
    FILE *table = fopen("/proc/meminfo", "re");
    if (NULL != table) {
        /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote it */
        (void) !fscanf(table, "MemTotal: %*u kB MemFree: %*u kB MemAvailable: %zu", &kib);
        (void) fclose(table);
    }
    return kib << 10;
}

/* A child has what the memory held at the fork, so far as half of the available memory allows.
 * Beyond that it still cannot write to its parent, but may see what the parent writes. */
static void before_fork(void)
{
    allocation_t *allocation;
    pthread_mutex_lock(&mutex);
    if (!serving || opal_list_is_empty(&live)) {
        return;
    }
    size_t budget = available_memory() / 2;
    OPAL_LIST_FOREACH (allocation, &live, allocation_t) {
        if (allocation->memory.size <= budget) {
            budget -= allocation->memory.size;
            allocation->snapshot = take_snapshot(allocation);
        }
    }
}

static void in_parent(void)
{
    allocation_t *allocation;
    if (serving) {
        OPAL_LIST_FOREACH (allocation, &live, allocation_t) {
            if (NULL != allocation->snapshot) {
                (void) munmap(allocation->snapshot, allocation->memory.size);
                allocation->snapshot = NULL;
            }
        }
    }
    pthread_mutex_unlock(&mutex);
}

static void make_private(const allocation_t *allocation)
{
    void *memory = (void *) allocation->memory.base;
    const size_t bytes = allocation->memory.size;
    /* Not mremap(): UCX replaces it with one that drops the last argument. */
    if (NULL == allocation->snapshot
        || -1
               == syscall(SYS_mremap, allocation->snapshot, bytes, bytes,
                          MREMAP_MAYMOVE | MREMAP_FIXED, memory)) {
        (void) mmap(memory, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                    file.descriptor, (off_t) allocation->offset);
    }
}

static void stop_sharing(void)
{
    allocation_t *allocation;
    if (serving) {
        OPAL_LIST_FOREACH (allocation, &live, allocation_t) {
            make_private(allocation);
        }
        osc_rdma_segment_close(&file);
        serving = false;
    }
    pthread_mutex_unlock(&mutex);
}

/* BTLs and programs that give a hint want some other pool. */
static int query(const char *hints, int *priority, mca_mpool_base_module_t **module)
{
    static mca_mpool_base_module_t pool = {.mpool_alloc = allocate, .mpool_free = release};
    *priority = PRIORITY;
    *module = &pool;
    return NULL == hints ? OPAL_SUCCESS : OPAL_ERR_NOT_FOUND;
}

void osc_rdma_heap_init(void)
{
    static const mca_mpool_base_component_t component
        = {.mpool_version = {.mca_type_name = "mpool", .mca_component_name = "osc_rdma"},
           .mpool_query = query};
    static bool watches_forks;
    if (!osc_rdma_settings.share_alloc_mem) {
        return;
    }
    watches_forks = watches_forks || 0 == pthread_atfork(before_fork, in_parent, stop_sharing);
    list_entry = watches_forks ? OBJ_NEW(mca_base_component_list_item_t) : NULL;
    if (NULL != list_entry) {
        OBJ_CONSTRUCT(&live, opal_list_t);
        OBJ_CONSTRUCT(&spares, opal_list_t);
        file_end = 0;
        serving = true;
        list_entry->cli_component = &component.mpool_version;
        opal_list_append(&opal_mpool_base_framework.framework_components, &list_entry->super);
    }
}

static void free_by_extent(void *extent)
{
    free(OSC_RDMA_CONTAINER(extent, allocation_t, memory));
}

void osc_rdma_heap_finalize(void)
{
    if (NULL == list_entry) {
        return;
    }
    opal_list_remove_item(&opal_mpool_base_framework.framework_components, &list_entry->super);
    OBJ_RELEASE(list_entry);
    list_entry = NULL;
    pthread_mutex_lock(&mutex);
    if (serving) {
        trim_spares(0);
    }
    stop_sharing();
    tdestroy(by_address, free_by_extent);
    by_address = NULL;
}
