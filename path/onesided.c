/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/onesided.h"

#include "path/burst.h"
#include "path/dynamic.h"
#include "path/lock.h"
#include "path/memory.h"
#include "path/update.h"

static int onesided_put(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    osc_rdma_cursor_t target;
    osc_rdma_cursor_t origin;
    osc_rdma_cursor_over(&target, &access->target, peer->data_base, access->bytes);
    osc_rdma_cursor_over(&origin, &access->origin, 0, access->bytes);
    return peer->data->write(
        peer, &(osc_rdma_move_t){&target, &origin, access->bytes, access->completion});
}

static int onesided_get(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    osc_rdma_cursor_t target;
    osc_rdma_cursor_t result;
    osc_rdma_cursor_over(&target, &access->target, peer->data_base, access->bytes);
    osc_rdma_cursor_over(&result, &access->result, 0, access->bytes);
    return peer->data->read(
        peer, &(osc_rdma_move_t){&target, &result, access->bytes, access->completion});
}

static int onesided_update(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    osc_rdma_domain_t *domain = peer->domain;
    if (NULL == domain->nic || opal_using_threads()) {
        return osc_rdma_update(peer, access);
    }
    const int status
        = osc_rdma_burst_add(peer, access) ? OMPI_SUCCESS : osc_rdma_update(peer, access);
    domain->updated_since_flush = true;
    return status;
}

/* Our own stores reach memory before a NIC tells anyone that they are done. */
static void complete_all(osc_rdma_peer_t *peer)
{
    if (NULL == peer->control) {
        osc_rdma_drain(peer, OSC_RDMA_REMOTELY);
        osc_rdma_memory_barrier();
    }
}

static void onesided_unlock(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    complete_all(peer);
    osc_rdma_lock_release(peer, mode, peer->domain->rank);
}

static void onesided_notify(osc_rdma_peer_t *peer, unsigned signal)
{
    if (OSC_RDMA_SIGNAL_POST == signal) {
        const size_t slot = (size_t) peer->domain->self->slot;
        const uint64_t bit = UINT64_C(1) << slot % 64;
        peer->posted_parity = !peer->posted_parity;
        osc_rdma_control_send(peer, OSC_RDMA_WORD(posts) + slot / 64 * sizeof(uint64_t),
                              peer->posted_parity ? bit : -bit);
        return;
    }
    if (OSC_RDMA_SIGNAL_COMPLETE == signal) {
        complete_all(peer);
    }
    osc_rdma_control_send(peer, osc_rdma_signal_word(signal), 1);
}

static void onesided_flush(osc_rdma_peer_t *peer, osc_rdma_flush_t reach)
{
    osc_rdma_drain(peer, reach);
}

const osc_rdma_path_t osc_rdma_onesided_path = {
    .put = onesided_put,
    .get = onesided_get,
    .update = onesided_update,
    .lock = osc_rdma_lock_acquire,
    .unlock = onesided_unlock,
    .notify = onesided_notify,
    .flush = onesided_flush,
    .read_regions = osc_rdma_dynamic_read_log,
};
