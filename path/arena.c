/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/arena.h"

#include <errno.h>
#include <sys/uio.h>

enum { BUCKETS = 64 };

osc_rdma_arena_t *osc_rdma_arena;

static osc_rdma_guard_t guard;
static osc_rdma_segment_t segment;
static osc_rdma_locator_t own_locator;
static size_t blocks_used;
static void *free_blocks; /* each starts with a pointer to the next */
static osc_rdma_neighbour_t *neighbours[BUCKETS];

int osc_rdma_arena_reserve_batch(unsigned batch)
{
    return osc_rdma_segment_reserve(
        &segment, offsetof(osc_rdma_arena_t, batches) + (size_t) batch * OSC_RDMA_BATCH_BUFFER,
        OSC_RDMA_BATCH_BUFFER);
}

static int create_arena(void)
{
    int error = osc_rdma_segment_create(&segment, false, &own_locator);
    if (0 == error) {
        error = osc_rdma_segment_reserve(&segment, 0, offsetof(osc_rdma_arena_t, batches));
    }
    if (0 == error) {
        error = osc_rdma_segment_map(&segment, sizeof(osc_rdma_arena_t), 0);
    }
    if (0 != error) {
        osc_rdma_segment_destroy(&segment);
        return error;
    }
    osc_rdma_arena_t *arena = (osc_rdma_arena_t *) segment.base;
    arena->address = (uintptr_t) arena;
    arena->probe = own_locator.inode ^ arena->address;
    OSC_RDMA_STORE(&osc_rdma_arena, arena);
    return 0;
}

static int add_block(void)
{
    if (OSC_RDMA_ARENA_BLOCKS == blocks_used) {
        return ENOSPC;
    }
    const int error = osc_rdma_segment_reserve(
        &segment, offsetof(osc_rdma_arena_t, blocks) + blocks_used * OSC_RDMA_ARENA_BLOCK,
        OSC_RDMA_ARENA_BLOCK);
    if (0 == error) {
        free_blocks = osc_rdma_arena->blocks[blocks_used++];
    }
    return error;
}

int osc_rdma_arena_take_control(osc_rdma_control_t **control, osc_rdma_locator_t *locator)
{
    osc_rdma_guard_enter(&guard);
    int error = NULL == osc_rdma_arena ? create_arena() : 0;
    if (0 == error && NULL == free_blocks) {
        error = add_block();
    }
    if (0 == error) {
        *control = free_blocks;
        *locator = own_locator;
        memcpy(&free_blocks, *control, sizeof free_blocks);
        memset(*control, 0, OSC_RDMA_ARENA_BLOCK);
    }
    osc_rdma_guard_leave(&guard);
    return error;
}

void osc_rdma_arena_return_control(osc_rdma_control_t *control)
{
    osc_rdma_guard_enter(&guard);
    memcpy(control, &free_blocks, sizeof free_blocks);
    free_blocks = control;
    osc_rdma_guard_leave(&guard);
}

/* Reading the probe also proves that the pid is the arena's owner, before we write it back. */
static int try_copying(const osc_rdma_neighbour_t *neighbour)
{
    uint64_t probe = 0;
    const struct iovec local = {&probe, sizeof probe};
    const struct iovec remote
        = {(void *) (neighbour->arena->address + offsetof(osc_rdma_arena_t, probe)), sizeof probe};
    if (process_vm_readv(neighbour->pid, &local, 1, &remote, 1, 0) < 0) {
        return errno;
    }
    if (probe != neighbour->arena->probe) {
        return ESRCH;
    }
    return process_vm_writev(neighbour->pid, &local, 1, &remote, 1, 0) < 0 ? errno : 0;
}

static int meet(const osc_rdma_locator_t *locator, osc_rdma_neighbour_t **bucket)
{
    osc_rdma_neighbour_t *neighbour = calloc(1, sizeof *neighbour);
    if (NULL == neighbour) {
        return ENOMEM;
    }
    int error = osc_rdma_segment_open(&neighbour->segment, false, locator);
    if (0 == error) {
        error = osc_rdma_segment_map(&neighbour->segment, sizeof(osc_rdma_arena_t), 0);
    }
    osc_rdma_segment_close(&neighbour->segment);
    if (0 != error) {
        free(neighbour);
        return error;
    }
    neighbour->locator = *locator;
    neighbour->pid = locator->pid;
    neighbour->arena = (osc_rdma_arena_t *) neighbour->segment.base;
    neighbour->copy_error = try_copying(neighbour);
    neighbour->next = *bucket;
    *bucket = neighbour;
    return 0;
}

int osc_rdma_arena_neighbour(const osc_rdma_locator_t *locator, osc_rdma_neighbour_t **neighbour)
{
    osc_rdma_neighbour_t **bucket = &neighbours[locator->inode % BUCKETS];
    int error = 0;
    osc_rdma_guard_enter(&guard);
    osc_rdma_neighbour_t *known = *bucket;
    while (NULL != known && 0 != memcmp(&known->locator, locator, sizeof *locator)) {
        known = known->next;
    }
    if (NULL == known && 0 == (error = meet(locator, bucket))) {
        known = *bucket;
    }
    osc_rdma_guard_leave(&guard);
    *neighbour = known;
    return NULL != known ? known->copy_error : error;
}

void osc_rdma_arena_finalize(void)
{
    for (size_t i = 0; i < BUCKETS; i++) {
        while (NULL != neighbours[i]) {
            osc_rdma_neighbour_t *neighbour = neighbours[i];
            neighbours[i] = neighbour->next;
            osc_rdma_segment_destroy(&neighbour->segment);
            free(neighbour);
        }
    }
    osc_rdma_segment_destroy(&segment);
    osc_rdma_arena = NULL;
    free_blocks = NULL;
    blocks_used = 0;
}
