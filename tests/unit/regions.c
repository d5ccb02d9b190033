/* The tree of attached regions, against a map that names the region of each byte. */
#include "protocol/regions.h"

#include "random.h"
#include "support.h"

enum { BYTES = 512, LONGEST = 48, STEPS = 20000 };

static random_t stream;
static osc_rdma_regions_t regions;
static osc_rdma_extent_t owners[BYTES]; /* empty where nothing is attached */
static uint64_t low;                    /* the address of the map's first byte */

static osc_rdma_extent_t owner_of(uint64_t address)
{
    return address - low < BYTES ? owners[address - low] : (osc_rdma_extent_t){0};
}

static size_t attached_bytes(osc_rdma_extent_t extent)
{
    size_t bytes = 0;
    for (size_t i = 0; i < extent.size; i++) {
        bytes += 0 != owner_of(extent.base + i).size;
    }
    return bytes;
}

static void set_owner(osc_rdma_extent_t extent, osc_rdma_extent_t owner)
{
    for (size_t i = 0; i < extent.size; i++) {
        owners[extent.base - low + i] = owner;
    }
}

static uint64_t random_address(void)
{
    return low + (uint64_t) random_below(&stream, BYTES);
}

/* A region's key is its base. */
static void attach(void)
{
    const uint64_t base = random_address();
    const osc_rdma_log_entry_t entry
        = {.extent
           = {base, osc_rdma_min((size_t) random_size(&stream, LONGEST), BYTES - (base - low))}};
    const bool is_free = 0 == attached_bytes(entry.extent);
    CHECK(NULL == osc_rdma_regions_overlap(&regions.tree, entry.extent), is_free);
    CHECK(NULL != osc_rdma_regions_add(&regions.tree, &entry, &base, sizeof base), is_free);
    if (is_free) {
        set_owner(entry.extent, entry.extent);
    }
}

static void detach(void)
{
    const uint64_t address = random_address();
    osc_rdma_region_t *region
        = osc_rdma_regions_overlap(&regions.tree, (osc_rdma_extent_t){address, 1});
    CHECK(NULL != region, 0 != owner_of(address).size);
    if (NULL != region) {
        regions.last_found = NULL;
        osc_rdma_regions_remove(&regions.tree, region);
        set_owner(owner_of(address), (osc_rdma_extent_t){0});
    }
}

static void check_lookup(void)
{
    const uint64_t address = random_address();
    const osc_rdma_extent_t owner = owner_of(address);
    osc_rdma_extent_t found = {0};
    uint64_t key = 0;
    CHECK(osc_rdma_regions_lookup(&regions, address, &found, &key), 0 != owner.size);
    CHECK(0 == memcmp(&found, &owner, sizeof owner), true);
    CHECK(key == owner.base, true);
    CHECK(osc_rdma_regions_last_found(&regions).size, owner.size);
}

static bool check_run(void)
{
    const osc_rdma_run_t run = {.address = random_address(),
                                .length = (size_t) random_size(&stream, LONGEST),
                                .count = (size_t) random_size(&stream, 6),
                                .stride = random_below(&stream, 2 * LONGEST) - LONGEST};
    bool covered = true;
    for (size_t i = 0; i < run.count; i++) {
        const osc_rdma_extent_t block = {run.address + i * (uint64_t) run.stride, run.length};
        covered &= run.length == attached_bytes(block);
    }
    CHECK(osc_rdma_regions_cover(&regions, &run), covered);
    return covered;
}

static void check_from(uint64_t address)
{
    int covered = 0;
    low = address;
    for (int step = 0; step < STEPS; step++) {
        (one_in(&stream, 8) ? detach : attach)();
        check_lookup();
        covered += check_run();
    }
    CHECK(covered > STEPS / 10 && covered < STEPS - STEPS / 10, true);
    osc_rdma_regions_clear(&regions.tree);
    regions.last_found = NULL;
    memset(owners, 0, sizeof owners);
}

int main(void)
{
    stream = random_from(1, 0);
    check_from(0);
    check_from((UINT64_C(1) << 63) - BYTES / 2);
    check_from(UINT64_MAX - (BYTES - 1));
    return 0;
}
