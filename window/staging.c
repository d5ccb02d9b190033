/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes an access through buffers of our own, a block at a time. So no transport ever loads from or
 * stores to an origin's accelerator, nor writes a result over an operand that it has yet to read.
 */
#include "window/access.h"

/* Two stages, so that one block is copied while the other travels. */
enum { STAGE_BYTES = 256 << 10, STAGES = 2 };

typedef struct {
    char *operand, *result;
    size_t bytes;
} stage_t;

typedef struct {
    osc_rdma_peer_t *peer;
    const osc_rdma_region_t *region;
    const osc_rdma_access_t *access;
    osc_rdma_walk_t walk;
} staging_t;

int osc_rdma_read_element(void *host, const void *anywhere, size_t bytes)
{
    if (osc_rdma_accelerator_owns(anywhere)) {
        return osc_rdma_accelerator_read(host, anywhere, bytes);
    }
    memcpy(host, anywhere, bytes);
    return OMPI_SUCCESS;
}

static bool is_on_device(const osc_rdma_buffer_t *buffer, size_t bytes)
{
    osc_rdma_cursor_t cursor;
    osc_rdma_cursor_over(&cursor, buffer, 0, bytes);
    return osc_rdma_accelerator_owns((const void *) cursor.address);
}

bool osc_rdma_needs_staging(const osc_rdma_window_t *window, const osc_rdma_access_t *access)
{
    const bool reads_origin = osc_rdma_access_reads_origin(access);
    if (reads_origin && access->fetches && access->origin.address == access->result.address
        && access->origin.type == access->result.type) {
        return true;
    }
    return window->has_accelerator
           && ((reads_origin && is_on_device(&access->origin, access->bytes))
               || (access->fetches && is_on_device(&access->result, access->bytes)));
}

static int copy_blocks(osc_rdma_cursor_t *theirs, char *packed, size_t bytes, bool to_them)
{
    int status = OMPI_SUCCESS;
    if (!osc_rdma_accelerator_owns((const void *) theirs->address)) {
        to_them ? osc_rdma_unpack(theirs, packed, bytes) : osc_rdma_pack(packed, theirs, bytes);
        return status;
    }
    for (size_t done = 0, length; done < bytes && OMPI_SUCCESS == status; done += length) {
        length = osc_rdma_min(theirs->left, bytes - done);
        status = to_them
                     ? osc_rdma_accelerator_write((void *) theirs->address, packed + done, length)
                     : osc_rdma_accelerator_read(packed + done, (const void *) theirs->address,
                                                 length);
        osc_rdma_cursor_advance(theirs, length);
    }
    return status;
}

static int hand_over_part(const staging_t *staging, const stage_t *stage, osc_rdma_buffer_t target,
                          osc_rdma_extent_t part)
{
    osc_rdma_access_t access = *staging->access;
    access.target = target;
    access.origin = (osc_rdma_buffer_t){.address = (uintptr_t) stage->operand + part.base};
    access.result = (osc_rdma_buffer_t){.address = (uintptr_t) stage->result + part.base};
    access.bytes = part.size;
    return osc_rdma_hand_over(staging->peer, staging->region, &access);
}

/* An access cannot begin in the middle of a datatype, so a part of one goes block by block. */
static int hand_over_stage(staging_t *staging, const stage_t *stage)
{
    const osc_rdma_access_t *access = staging->access;
    const osc_rdma_element_t *element = NULL != access->reduction.element
                                            ? access->reduction.element
                                            : osc_rdma_element_named(MPI_BYTE);
    if (stage->bytes == access->bytes) {
        return hand_over_part(staging, stage, access->target, (osc_rdma_extent_t){0, stage->bytes});
    }
    int status = OMPI_SUCCESS;
    for (size_t done = 0; done < stage->bytes && OMPI_SUCCESS == status;) {
        const osc_rdma_run_t run
            = osc_rdma_cursor_take_elements(&staging->walk.target, element, stage->bytes - done);
        for (size_t i = 0; i < run.count && OMPI_SUCCESS == status; i++, done += run.length) {
            const osc_rdma_buffer_t block
                = {run.address + i * (uint64_t) run.stride,
                   osc_rdma_element_is_padded(element) ? element->type : NULL, 1};
            status = hand_over_part(staging, stage, block, (osc_rdma_extent_t){done, run.length});
        }
    }
    return status;
}

static int run(staging_t *staging, stage_t *stages, size_t room)
{
    const osc_rdma_access_t *access = staging->access;
    osc_rdma_walk_t *walk = &staging->walk;
    int status = OMPI_SUCCESS;
    for (size_t turn = 0; OMPI_SUCCESS == status; turn++) {
        stage_t *next = &stages[turn % STAGES];
        const stage_t *last = &stages[(turn + 1) % STAGES];
        next->bytes = osc_rdma_min(walk->remaining, room);
        walk->remaining -= next->bytes;
        if (0 != next->bytes && osc_rdma_access_reads_origin(access)) {
            const bool compares = NULL != access->reduction.element
                                  && OSC_RDMA_OP_COMPARE_SWAP == access->reduction.op;
            status = copy_blocks(&walk->origin, next->operand, next->bytes << compares, false);
        }
        if (0 != turn) {
            osc_rdma_peer_flush(staging->peer, OSC_RDMA_LOCAL);
        }
        if (0 != next->bytes && OMPI_SUCCESS == status) {
            status = hand_over_stage(staging, next);
        }
        if (0 != turn && access->fetches && OMPI_SUCCESS == status) {
            status = copy_blocks(&walk->result, last->result, last->bytes, true);
        }
        if (0 == next->bytes) {
            break;
        }
    }
    return status;
}

int osc_rdma_hand_over_staged(osc_rdma_peer_t *peer, const osc_rdma_region_t *region,
                              const osc_rdma_access_t *access)
{
    const size_t unit = NULL != access->reduction.element ? access->reduction.element->size : 1;
    const size_t room = osc_rdma_min(access->bytes, STAGE_BYTES - STAGE_BYTES % unit);
    /* Never less than a compare-and-swap needs. */
    const size_t stride = OPAL_ALIGN(room, OSC_RDMA_CACHE_LINE, size_t);
    const size_t stages = room == access->bytes ? 1 : STAGES;
    char *memory = malloc(2 * stages * stride);
    if (NULL == memory) {
        return OMPI_ERR_OUT_OF_RESOURCE;
    }
    char *second = memory + 2 * (stages - 1) * stride;
    staging_t staging = {.peer = peer, .region = region, .access = access};
    osc_rdma_walk_begin(&staging.walk, access, 0);
    const int status = run(
        &staging, (stage_t[]){{memory, memory + stride, 0}, {second, second + stride, 0}}, room);
    if (OMPI_SUCCESS != status) {
        osc_rdma_peer_flush(peer, OSC_RDMA_LOCAL);
    }
    free(memory);
    return status;
}
