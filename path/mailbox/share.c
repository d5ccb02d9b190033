/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/mailbox/share.h"

#include <sys/uio.h>

#include "path/memory.h"

int osc_rdma_share_copy(osc_rdma_peer_t *target, const osc_rdma_share_t *share)
{
    osc_rdma_cursor_t remote;
    osc_rdma_cursor_t local;
    osc_rdma_cursor_over_block(&remote, target->data_base + share->offset, share->bytes);
    osc_rdma_cursor_over_block(&local, share->buffer, share->bytes);
    const osc_rdma_move_t move = {&remote, &local, share->bytes, NULL};
    return share->fetches ? target->data->read(target, &move) : target->data->write(target, &move);
}

static bool is_inside(const osc_rdma_peer_t *self, const osc_rdma_share_t *share)
{
    const osc_rdma_run_t run = {.address = share->offset, .length = share->bytes, .count = 1};
    return NULL != self->regions
               ? osc_rdma_regions_cover(self->regions, &run)
               : share->offset <= self->size && share->bytes <= self->size - share->offset;
}

int osc_rdma_share_serve(const osc_rdma_peer_t *self, const osc_rdma_neighbour_t *origin,
                         const osc_rdma_share_t *share)
{
    if (!is_inside(self, share)) {
        return OMPI_ERR_RMA_RANGE;
    }
    const struct iovec window = {(void *) (self->data_base + share->offset), share->bytes};
    const struct iovec buffer = {(void *) share->buffer, share->bytes};
    const ssize_t moved = share->fetches ? process_vm_writev(origin->pid, &window, 1, &buffer, 1, 0)
                                         : process_vm_readv(origin->pid, &window, 1, &buffer, 1, 0);
    return (ssize_t) share->bytes == moved ? OMPI_SUCCESS : OMPI_ERR_BUFFER;
}
