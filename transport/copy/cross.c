/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/copy/cross.h"

#include <errno.h>

#include "protocol/control.h"

enum {
    BLOCKS_PER_CALL = 64,
    BYTES_PER_CALL = 1 << 30, /* it stops short of 2 GiB */
};

static int transfer(osc_rdma_neighbour_t *neighbour, bool writes, const struct iovec *local,
                    const struct iovec *remote, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += local[i].iov_len;
    }
    const ssize_t moved = (writes ? process_vm_writev : process_vm_readv)(neighbour->pid, local,
                                                                          count, remote, count, 0);
    if (OPAL_LIKELY((ssize_t) bytes == moved)) {
        return OMPI_SUCCESS;
    }
    const int error = moved < 0 ? errno : EFAULT;
    OSC_RDMA_VERBOSE(10, "copying %zu bytes with process %d failed: %s", bytes,
                     (int) neighbour->pid, strerror(error));
    if (ESRCH == error) {
        return OMPI_ERR_UNREACH;
    }
    if (EFAULT != error && ENOMEM != error) {
        OSC_RDMA_POKE(&neighbour->refuses_copies, true);
    }
    return OMPI_ERR_BUFFER;
}

int osc_rdma_cross_copy(osc_rdma_neighbour_t *neighbour, bool writes, uint64_t local,
                        osc_rdma_extent_t remote)
{
    return transfer(neighbour, writes, &(struct iovec){(void *) local, remote.size},
                    &(struct iovec){(void *) remote.base, remote.size}, 1);
}

int osc_rdma_cross_copy_blocks(osc_rdma_peer_t *peer, bool writes, const struct iovec *local,
                               const struct iovec *remote, size_t count)
{
    return transfer(osc_rdma_neighbour_of(peer), writes, local, remote, count);
}

int osc_rdma_cross_copy_access(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    struct iovec local[BLOCKS_PER_CALL];
    struct iovec remote[BLOCKS_PER_CALL];
    osc_rdma_walk_t walk;
    osc_rdma_cursor_t *ours = access->fetches ? &walk.result : &walk.origin;
    int status = OMPI_SUCCESS;
    osc_rdma_walk_begin(&walk, access, peer->control->base);
    while (0 != walk.remaining && OMPI_SUCCESS == status) {
        size_t room = osc_rdma_min(walk.remaining, BYTES_PER_CALL);
        size_t count = 0;
        for (; count < BLOCKS_PER_CALL && 0 != room; count++) {
            const size_t bytes = osc_rdma_min(room, osc_rdma_min(ours->left, walk.target.left));
            local[count] = (struct iovec){(void *) ours->address, bytes};
            remote[count] = (struct iovec){(void *) walk.target.address, bytes};
            osc_rdma_cursor_advance(ours, bytes);
            osc_rdma_cursor_advance(&walk.target, bytes);
            walk.remaining -= bytes;
            room -= bytes;
        }
        status = osc_rdma_cross_copy_blocks(peer, !access->fetches, local, remote, count);
    }
    return status;
}
