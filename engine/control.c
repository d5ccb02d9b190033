/* SPDX-License-Identifier: BSD-3-Clause */
/* A peer's control block and log of regions, through the NIC. */
#include "engine/nic.h"
#include "protocol/region_cache.h"

/* Reads the first bytes of `remote`, and returns how many. The transfer is yet to get its key. */
static size_t begin_read(osc_rdma_nic_endpoint_t *endpoint, osc_rdma_extent_t remote, void *local,
                         osc_rdma_transfer_t **transfer)
{
    const osc_rdma_nic_t *nic = endpoint->iface->nic;
    const size_t alignment = nic->device->get_alignment;
    const size_t skew = remote.base % alignment;
    const size_t bytes
        = osc_rdma_min(remote.size, osc_rdma_min(nic->large_stage, nic->device->get_limit - skew));
    *transfer = osc_rdma_transfer_begin(endpoint, OSC_RDMA_WORK_GET,
                                        OPAL_ALIGN(skew + bytes, alignment, size_t));
    (*transfer)->work.address = remote.base - skew;
    (*transfer)->work.key = endpoint->control_key;
    osc_rdma_transfer_deliver_to(*transfer, local, skew, bytes);
    return bytes;
}

/* A write is a put only where that needs no flush to arrive. */
static osc_rdma_transfer_t *begin_update(osc_rdma_nic_endpoint_t *endpoint,
                                         const osc_rdma_control_op_t *op)
{
    const bool writes = OSC_RDMA_CONTROL_WRITE == op->kind;
    const bool puts = writes && endpoint->iface->nic->device->completes_remotely;
    const uint64_t operands[]
        = {writes && !puts ? op->value - op->expected : op->value, op->expected};
    osc_rdma_transfer_t *transfer = osc_rdma_transfer_begin(
        endpoint, puts ? OSC_RDMA_WORK_PUT : OSC_RDMA_WORK_ATOMIC, sizeof(uint64_t));
    osc_rdma_transfer_aim_at_control(transfer, op->word);
    transfer->work.op
        = OSC_RDMA_CONTROL_COMPARE_SWAP == op->kind ? OSC_RDMA_OP_COMPARE_SWAP : OSC_RDMA_OP_SUM;
    memcpy(puts ? transfer->work.local : transfer->work.operands, operands, sizeof operands);
    if (NULL != op->result) {
        osc_rdma_transfer_deliver_to(transfer, op->result, 0, sizeof(uint64_t));
    }
    return transfer;
}

void osc_rdma_nic_control(osc_rdma_endpoint_t *super, const osc_rdma_control_op_t *op)
{
    osc_rdma_nic_endpoint_t *endpoint = osc_rdma_nic_endpoint(super);
    osc_rdma_nic_t *nic = endpoint->iface->nic;
    osc_rdma_context_t *context = super->peer->context;
    osc_rdma_transfer_t *transfer;
    assert(context->nic_atomics);
    osc_rdma_thread_lock(&nic->lock);
    if (OSC_RDMA_CONTROL_READ == op->kind) {
        (void) begin_read(endpoint,
                          (osc_rdma_extent_t){endpoint->control + op->word, sizeof(uint64_t)},
                          op->result, &transfer);
    } else {
        transfer = begin_update(endpoint, op);
    }
    osc_rdma_completion_hold(transfer->completion = op->completion);
    if (!op->is_optional) {
        osc_rdma_transfer_post(transfer);
    } else if (OMPI_SUCCESS != osc_rdma_transfer_try_post(transfer)) {
        osc_rdma_transfer_cancel(transfer);
    }
    osc_rdma_thread_unlock(&nic->lock);
    /* A software NIC works only while it is polled, and we may be about to leave MPI. */
    if (&context->background == op->completion && NULL != nic->device->driver.poll) {
        nic->device->driver.poll(nic->device);
    }
}

static int read_private(osc_rdma_endpoint_t *super, osc_rdma_extent_t remote, const void *key,
                        void *local)
{
    osc_rdma_nic_endpoint_t *endpoint = osc_rdma_nic_endpoint(super);
    osc_rdma_completion_t done = {0};
    remote.base += NULL == key ? endpoint->control : 0;
    osc_rdma_thread_lock(&endpoint->iface->nic->lock);
    for (size_t read = 0; read < remote.size;) {
        osc_rdma_transfer_t *transfer;
        read += begin_read(endpoint, (osc_rdma_extent_t){remote.base + read, remote.size - read},
                           (char *) local + read, &transfer);
        if (NULL != key) {
            osc_rdma_transfer_use_key(transfer, key);
        }
        osc_rdma_completion_hold(transfer->completion = &done);
        osc_rdma_transfer_post(transfer);
    }
    osc_rdma_thread_unlock(&endpoint->iface->nic->lock);
    osc_rdma_wait_for(&done, super->peer->context, super->peer->rank);
    return OMPI_SUCCESS;
}

/* Before every access, since a stale key is fatal on some NICs. */
int osc_rdma_nic_sync_regions(osc_rdma_endpoint_t *super)
{
    return osc_rdma_region_cache_follow_log(super, read_private);
}
