/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/arena.h"

#include <errno.h>

#include "common/thread_lock.h"

enum {
    GRAIN = 1024,
    /* Each segment keeps a descriptor, so they grow; but not past a usual `ulimit -f`. */
    FIRST_SEGMENT = 64 << 10,
    LARGEST_SEGMENT = 1 << 20,
};

typedef struct {
    opal_list_item_t item;
    osc_rdma_segment_t segment;
    osc_rdma_locator_t locator;
    size_t used;
} chunk_t;

static osc_rdma_thread_lock_t lock;
static opal_list_t chunks; /* newest first */
static opal_list_t free_blocks;

void osc_rdma_arena_init(void)
{
    OBJ_CONSTRUCT(&chunks, opal_list_t);
    OBJ_CONSTRUCT(&free_blocks, opal_list_t);
}

static int chunk_with_room(size_t bytes, chunk_t **found)
{
    chunk_t *newest = opal_list_is_empty(&chunks) ? NULL : (chunk_t *) opal_list_get_first(&chunks);
    if (NULL != newest && bytes <= newest->segment.bytes - newest->used) {
        *found = newest;
        return 0;
    }
    const size_t usual
        = NULL != newest ? osc_rdma_min(2 * newest->segment.bytes, LARGEST_SEGMENT) : FIRST_SEGMENT;
    chunk_t *chunk = calloc(1, sizeof *chunk);
    const int error = NULL != chunk ? osc_rdma_segment_make(
                          &chunk->segment,
                          OPAL_ALIGN(osc_rdma_max(bytes, usual), osc_rdma_page_bytes(), size_t),
                          &chunk->locator)
                                    : ENOMEM;
    if (0 != error) {
        free(chunk);
        return error;
    }
    OBJ_CONSTRUCT(&chunk->item, opal_list_item_t);
    opal_list_prepend(&chunks, &chunk->item);
    *found = chunk;
    return 0;
}

static int cut_block(size_t bytes, osc_rdma_block_t **cut)
{
    chunk_t *chunk = NULL;
    osc_rdma_block_t *block = malloc(sizeof *block);
    const int error = NULL != block ? chunk_with_room(bytes, &chunk) : ENOMEM;
    if (0 != error) {
        free(block);
        return error;
    }
    OBJ_CONSTRUCT(&block->item, opal_list_item_t);
    block->address = (osc_rdma_block_address_t){chunk->locator, chunk->segment.bytes, chunk->used};
    block->memory = chunk->segment.base + chunk->used;
    block->bytes = bytes;
    chunk->used += bytes;
    *cut = block;
    return 0;
}

static osc_rdma_block_t *reuse_block(size_t bytes)
{
    osc_rdma_block_t *block;
    OPAL_LIST_FOREACH (block, &free_blocks, osc_rdma_block_t) {
        if (block->bytes >= bytes) {
            opal_list_remove_item(&free_blocks, &block->item);
            memset(block->memory, 0, bytes);
            return block;
        }
    }
    return NULL;
}

int osc_rdma_arena_take(size_t bytes, osc_rdma_block_t **block)
{
    bytes = OPAL_ALIGN(bytes, GRAIN, size_t);
    osc_rdma_thread_lock(&lock);
    *block = reuse_block(bytes);
    const int error = NULL == *block ? cut_block(bytes, block) : 0;
    osc_rdma_thread_unlock(&lock);
    return error;
}

void osc_rdma_arena_return(osc_rdma_block_t *block)
{
    if (NULL != block) {
        osc_rdma_thread_lock(&lock);
        opal_list_prepend(&free_blocks, &block->item);
        osc_rdma_thread_unlock(&lock);
    }
}

void osc_rdma_arena_finalize(void)
{
    for (opal_list_item_t *block; NULL != (block = opal_list_remove_first(&free_blocks));) {
        free(block);
    }
    for (chunk_t *chunk; NULL != (chunk = (chunk_t *) opal_list_remove_first(&chunks));) {
        osc_rdma_segment_destroy(&chunk->segment);
        free(chunk);
    }
    OBJ_DESTRUCT(&chunks);
    OBJ_DESTRUCT(&free_blocks);
}
