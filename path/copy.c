/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory of another process on this node, reached by Linux's cross-memory attach. */
#include "path/memory.h"

#include <errno.h>
#include <sys/uio.h>

#include "path/arena.h"

enum {
    BLOCKS_PER_CALL = 1024,   /* the kernel's UIO_MAXIOV */
    BYTES_PER_CALL = 1 << 30, /* it stops short of 2 GiB */
    STAGE_BYTES = 16384,
    /* The kernel pins pages for each remote block, which takes as long as copying this much. */
    CHEAP_GAP = 1024,
};

typedef ssize_t (*system_call_t)(pid_t pid, const struct iovec *local, unsigned long local_count,
                                 const struct iovec *remote, unsigned long remote_count,
                                 unsigned long flags);

/* Lists the next blocks, up to `*bytes`, which it cuts down to what they hold. */
static size_t list_blocks(struct iovec *blocks, osc_rdma_cursor_t *cursor, size_t *bytes)
{
    size_t count = 0;
    size_t listed = 0;
    for (; count < BLOCKS_PER_CALL && listed < *bytes; count++) {
        const size_t length = osc_rdma_min(cursor->left, *bytes - listed);
        blocks[count] = (struct iovec){(void *) cursor->address, length};
        osc_rdma_cursor_advance(cursor, length);
        listed += length;
    }
    *bytes = listed;
    return count;
}

static int transfer(system_call_t call, const osc_rdma_peer_t *peer, struct iovec local,
                    const struct iovec *remote, size_t remote_count)
{
    const ssize_t moved = call(peer->neighbour->pid, &local, 1, remote, remote_count, 0);
    if (OPAL_LIKELY((ssize_t) local.iov_len == moved)) {
        return OMPI_SUCCESS;
    }
    OSC_RDMA_VERBOSE(1, "copying %zu bytes with rank %d failed: %s", local.iov_len, peer->rank,
                     strerror(moved < 0 ? errno : EFAULT));
    return moved >= 0 || EFAULT == errno ? OMPI_ERR_BUFFER : OMPI_ERROR;
}

/* The most for one call. Short local blocks go through the stage, as we pack faster than the
 * kernel does. */
static size_t portion(const osc_rdma_move_t *move, size_t remaining, bool *staged)
{
    const size_t block = osc_rdma_min(move->local->left, remaining);
    *staged = block < osc_rdma_min(remaining, STAGE_BYTES);
    return osc_rdma_min(*staged ? STAGE_BYTES : osc_rdma_min(block, BYTES_PER_CALL), remaining);
}

static int copy_write(osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    struct iovec blocks[BLOCKS_PER_CALL];
    char stage[STAGE_BYTES];
    int status = OMPI_SUCCESS;
    for (size_t remaining = move->bytes; 0 != remaining && OMPI_SUCCESS == status;) {
        bool staged;
        struct iovec local = {(void *) move->local->address, portion(move, remaining, &staged)};
        const size_t count = list_blocks(blocks, move->remote, &local.iov_len);
        if (staged) {
            local.iov_base = stage;
            osc_rdma_pack(stage, move->local, local.iov_len);
        } else {
            osc_rdma_cursor_advance(move->local, local.iov_len);
        }
        status = transfer(process_vm_writev, peer, local, blocks, count);
        remaining -= local.iov_len;
    }
    return status;
}

/* Gaps under a page lie in pages that the blocks on their two sides share, so can be read. */
static bool is_worth_spanning(const osc_rdma_cursor_t *remote, size_t remaining)
{
    return remote->blocks > 1 && remote->left == remote->length && remote->stride > 0
           && (size_t) remote->stride <= remote->length + CHEAP_GAP
           && 4 * osc_rdma_max(remote->length, (size_t) remote->stride) <= STAGE_BYTES
           && remaining >= 2 * remote->length;
}

/* Reads close blocks together with their gaps. */
static int read_span(osc_rdma_peer_t *peer, const osc_rdma_move_t *move, size_t *remaining)
{
    char stage[STAGE_BYTES];
    const size_t length = move->remote->length;
    const size_t most = ((STAGE_BYTES - length) / (size_t) move->remote->stride + 1) * length;
    osc_rdma_run_t run = osc_rdma_cursor_take(move->remote, osc_rdma_min(most, *remaining));
    const struct iovec span
        = {(void *) run.address, (run.count - 1) * (size_t) run.stride + length};
    const int status
        = transfer(process_vm_readv, peer, (struct iovec){stage, span.iov_len}, &span, 1);
    if (OMPI_SUCCESS == status) {
        osc_rdma_cursor_t staged;
        run.address = (uintptr_t) stage;
        osc_rdma_cursor_over_run(&staged, &run);
        osc_rdma_copy(move->local, &staged, run.count * length);
    }
    *remaining -= run.count * length;
    return status;
}

static int read_blocks(osc_rdma_peer_t *peer, const osc_rdma_move_t *move, size_t *remaining)
{
    struct iovec blocks[BLOCKS_PER_CALL];
    char stage[STAGE_BYTES];
    bool staged;
    struct iovec local = {(void *) move->local->address, portion(move, *remaining, &staged)};
    const size_t count = list_blocks(blocks, move->remote, &local.iov_len);
    if (staged) {
        local.iov_base = stage;
    }
    const int status = transfer(process_vm_readv, peer, local, blocks, count);
    if (!staged) {
        osc_rdma_cursor_advance(move->local, local.iov_len);
    } else if (OMPI_SUCCESS == status) {
        osc_rdma_unpack(move->local, stage, local.iov_len);
    }
    *remaining -= local.iov_len;
    return status;
}

static int copy_read(osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    int status = OMPI_SUCCESS;
    for (size_t remaining = move->bytes; 0 != remaining && OMPI_SUCCESS == status;) {
        status = is_worth_spanning(move->remote, remaining) ? read_span(peer, move, &remaining)
                                                            : read_blocks(peer, move, &remaining);
    }
    return status;
}

const osc_rdma_memory_t osc_rdma_copy_memory = {
    .write = copy_write,
    .read = copy_read,
};
