/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/network.h"

#include "path/settings.h"
#include "path/wait.h"

typedef mca_btl_base_registration_handle_t handle_t;

/* For each op, what the BTL calls it and the flag that says that it has it. */
static const struct {
    mca_btl_base_atomic_op_t op;
    uint32_t flag;
} network_ops[OSC_RDMA_OPS] = {
    [OSC_RDMA_OP_SUM] = {MCA_BTL_ATOMIC_ADD, MCA_BTL_ATOMIC_SUPPORTS_ADD},
    [OSC_RDMA_OP_NO_OP] = {MCA_BTL_ATOMIC_ADD, MCA_BTL_ATOMIC_SUPPORTS_ADD},
    [OSC_RDMA_OP_REPLACE] = {MCA_BTL_ATOMIC_SWAP, MCA_BTL_ATOMIC_SUPPORTS_SWAP},
    [OSC_RDMA_OP_BAND] = {MCA_BTL_ATOMIC_AND, MCA_BTL_ATOMIC_SUPPORTS_AND},
    [OSC_RDMA_OP_BOR] = {MCA_BTL_ATOMIC_OR, MCA_BTL_ATOMIC_SUPPORTS_OR},
    [OSC_RDMA_OP_BXOR] = {MCA_BTL_ATOMIC_XOR, MCA_BTL_ATOMIC_SUPPORTS_XOR},
    [OSC_RDMA_OP_LAND] = {MCA_BTL_ATOMIC_LAND, MCA_BTL_ATOMIC_SUPPORTS_LAND},
    [OSC_RDMA_OP_LOR] = {MCA_BTL_ATOMIC_LOR, MCA_BTL_ATOMIC_SUPPORTS_LOR},
    [OSC_RDMA_OP_LXOR] = {MCA_BTL_ATOMIC_LXOR, MCA_BTL_ATOMIC_SUPPORTS_LXOR},
    [OSC_RDMA_OP_MIN] = {MCA_BTL_ATOMIC_MIN, MCA_BTL_ATOMIC_SUPPORTS_MIN},
    [OSC_RDMA_OP_MAX] = {MCA_BTL_ATOMIC_MAX, MCA_BTL_ATOMIC_SUPPORTS_MAX},
};

static void on_completion(mca_btl_base_module_t *btl,
                          OSC_RDMA_UNUSED struct mca_btl_base_endpoint_t *endpoint,
                          OSC_RDMA_UNUSED void *local, OSC_RDMA_UNUSED handle_t *handle,
                          void *context, OSC_RDMA_UNUSED void *data, int status)
{
    osc_rdma_transfer_t *transfer = context;
    if (OPAL_UNLIKELY(OPAL_SUCCESS != status) && NULL != transfer->peer) {
        osc_rdma_abort("btl/%s failed to reach rank %d (error %d)",
                       btl->btl_component->btl_version.mca_component_name, transfer->peer->rank,
                       status);
    }
    osc_rdma_transfer_end(transfer);
}

/* Interprets what a BTL call returned. Once it is accepted, the transfer may be gone. */
static bool accepted(int status, osc_rdma_transfer_t *transfer)
{
    enum { DONE_WITH_NO_CALLBACK = 1 };
    if (OPAL_LIKELY(OPAL_SUCCESS == status)) {
        return true;
    }
    if (DONE_WITH_NO_CALLBACK == status) {
        osc_rdma_transfer_end(transfer);
        return true;
    }
    if (OPAL_ERR_OUT_OF_RESOURCE != status && OPAL_ERR_TEMP_OUT_OF_RESOURCE != status
        && OPAL_ERR_RESOURCE_BUSY != status) {
        osc_rdma_abort("btl/%s refused an operation on rank %d (error %d)", transfer->nic->name,
                       transfer->peer->rank, status);
    }
    return false;
}

static osc_rdma_wait_t wait_for_room(const osc_rdma_peer_t *peer)
{
    return osc_rdma_wait(peer->domain, "the network to accept an operation on", peer->rank);
}

OSC_RDMA_INLINE bool try_issue(bool writes, osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                               struct iovec local)
{
    const osc_rdma_peer_t *peer = transfer->peer;
    mca_btl_base_module_t *btl = transfer->nic->btl;
    handle_t *local_handle = NULL != transfer->registration ? transfer->registration
                                                            : transfer->nic->pool_registration;
    transfer->writes = writes;
    const int status = (writes ? btl->btl_put : btl->btl_get)(
        btl, peer->rdma.endpoint, local.iov_base, remote.address, local_handle,
        (handle_t *) remote.handle, local.iov_len, 0, MCA_BTL_NO_ORDER, on_completion, transfer,
        NULL);
    if (accepted(status, transfer)) {
        return true;
    }
    osc_rdma_path_counters_t *counters = &peer->domain->counters;
    osc_rdma_thread_add(writes ? &counters->put_retries : &counters->get_retries, 1);
    return false;
}

OSC_RDMA_INLINE void issue(bool writes, osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                           struct iovec local)
{
    osc_rdma_wait_t wait = wait_for_room(transfer->peer);
    while (!try_issue(writes, transfer, remote, local)) {
        osc_rdma_wait_step(&wait);
    }
}

bool osc_rdma_network_try_put(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                              struct iovec local)
{
    return try_issue(true, transfer, remote, local);
}

bool osc_rdma_network_try_get(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                              struct iovec local)
{
    return try_issue(false, transfer, remote, local);
}

void osc_rdma_network_put(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                          struct iovec local)
{
    issue(true, transfer, remote, local);
}

void osc_rdma_network_get(osc_rdma_transfer_t *transfer, osc_rdma_remote_t remote,
                          struct iovec local)
{
    issue(false, transfer, remote, local);
}

bool osc_rdma_network_has_size(const osc_rdma_peer_t *peer, size_t size)
{
    return 8 == size
           || (4 == size
               && 0 != (peer->domain->nic->btl->btl_atomic_flags & MCA_BTL_ATOMIC_SUPPORTS_32BIT));
}

static bool is_arithmetic(osc_rdma_op_t op)
{
    return OSC_RDMA_OP_SUM == op || OSC_RDMA_OP_MIN == op || OSC_RDMA_OP_MAX == op;
}

/* The flags cannot say that an op exists for some types only, so we learn that from refusals. */
static unsigned *refused_ops(const osc_rdma_peer_t *peer, unsigned number, size_t size)
{
    return &peer->domain->nic->refused_ops[OSC_RDMA_FLOAT == number][8 == size];
}

/* Locks and loops are built on the others. */
static bool is_optional(const osc_rdma_atomic_t *atomic)
{
    return OSC_RDMA_OP_COMPARE_SWAP != atomic->op
           && !(OSC_RDMA_OP_SUM == atomic->op && 8 == atomic->size
                && OSC_RDMA_FLOAT != atomic->number);
}

bool osc_rdma_network_is_native(const osc_rdma_peer_t *peer, osc_rdma_reduction_t reduction)
{
    const uint32_t flags = peer->domain->nic->btl->btl_atomic_flags;
    const osc_rdma_op_t op = reduction.op;
    if (OSC_RDMA_OP_COMPARE_SWAP == op) {
        return true;
    }
    if (!osc_rdma_settings.use_network_atomics || 0 == (flags & network_ops[op].flag)
        || 0
               != (OSC_RDMA_LOAD(
                       refused_ops(peer, reduction.element->number, reduction.element->size))
                   & 1U << op)) {
        return false;
    }
    if (OSC_RDMA_OP_REPLACE == op || OSC_RDMA_OP_NO_OP == op) {
        return true;
    }
    switch (reduction.element->number) {
    case OSC_RDMA_SIGNED:
        return true;
    case OSC_RDMA_UNSIGNED: /* a BTL compares with a sign */
        return OSC_RDMA_OP_MIN != op && OSC_RDMA_OP_MAX != op;
    case OSC_RDMA_FLOAT:
        return is_arithmetic(op) && 0 != (flags & MCA_BTL_ATOMIC_SUPPORTS_FLOAT);
    default:
        return false;
    }
}

static int start_atomic(osc_rdma_transfer_t *transfer, const osc_rdma_atomic_t *atomic,
                        handle_t *handle)
{
    const osc_rdma_nic_t *nic = transfer->peer->domain->nic;
    mca_btl_base_module_t *btl = nic->btl;
    struct mca_btl_base_endpoint_t *endpoint = transfer->peer->rdma.endpoint;
    const size_t size = atomic->size;
    const uint64_t operand
        = OSC_RDMA_OP_NO_OP == atomic->op ? 0 : osc_rdma_word_from(atomic->operand, size);
    int flags = 4 == size ? MCA_BTL_ATOMIC_FLAG_32BIT : 0;

    if (OSC_RDMA_OP_COMPARE_SWAP == atomic->op) {
        const uint64_t expected = osc_rdma_word_from((const char *) atomic->operand + size, size);
        return btl->btl_atomic_cswap(btl, endpoint, transfer->buffer, atomic->address,
                                     nic->pool_registration, handle, expected, operand, flags,
                                     MCA_BTL_NO_ORDER, on_completion, transfer, NULL);
    }
    if (OSC_RDMA_FLOAT == atomic->number && is_arithmetic(atomic->op)) {
        flags |= MCA_BTL_ATOMIC_FLAG_FLOAT;
    }
    /* Fetch even if nobody wants the value. It is one operation either way, an answer proves it
     * done, and libfabric 1.17's shm provider corrupts its queues when the two kinds overlap. */
    return btl->btl_atomic_fop(btl, endpoint, transfer->buffer, atomic->address,
                               nic->pool_registration, handle, network_ops[atomic->op].op, operand,
                               flags, MCA_BTL_NO_ORDER, on_completion, transfer, NULL);
}

int osc_rdma_network_try_atomic(osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic,
                                const void *handle)
{
    osc_rdma_transfer_t *transfer
        = osc_rdma_transfer_try_begin(peer, atomic->size, atomic->completion);
    if (NULL == transfer) {
        return OMPI_ERR_OUT_OF_RESOURCE;
    }
    if (NULL != atomic->result) {
        osc_rdma_transfer_deliver_to(transfer, atomic->result, 0, atomic->size);
    }
    const int status = start_atomic(transfer, atomic, (handle_t *) handle);
    const bool lacking = OPAL_ERR_NOT_AVAILABLE == status && is_optional(atomic);
    if (lacking) {
        __atomic_or_fetch(refused_ops(peer, atomic->number, atomic->size), 1U << atomic->op,
                          __ATOMIC_RELAXED);
    } else if (accepted(status, transfer)) {
        return OMPI_SUCCESS;
    }
    osc_rdma_transfer_cancel(transfer);
    return lacking ? OMPI_ERR_NOT_AVAILABLE : OMPI_ERR_OUT_OF_RESOURCE;
}

int osc_rdma_network_atomic(osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic,
                            const void *handle)
{
    osc_rdma_wait_t wait = wait_for_room(peer);
    int status;
    while (OMPI_ERR_OUT_OF_RESOURCE
           == (status = osc_rdma_network_try_atomic(peer, atomic, handle))) {
        osc_rdma_wait_step(&wait);
    }
    return status;
}

/* Tickets keep a thread from waiting on what other threads issue meanwhile. */
static size_t unfinished(osc_rdma_domain_t *domain, const osc_rdma_peer_t *peer, uint64_t ticket)
{
    if (opal_list_is_empty(&domain->transfers)
        || ((osc_rdma_transfer_t *) opal_list_get_first(&domain->transfers))->ticket > ticket) {
        return 0;
    }
    return NULL != peer ? peer->rdma.in_flight : opal_list_get_size(&domain->transfers);
}

void osc_rdma_network_drain(osc_rdma_domain_t *domain, osc_rdma_peer_t *peer,
                            osc_rdma_flush_t reach)
{
    osc_rdma_nic_t *nic = domain->nic;
    osc_rdma_wait_t wait = NULL != peer ? osc_rdma_wait(domain, "network operations on", peer->rank)
                                        : osc_rdma_wait(domain, "network operations", -1);
    uint64_t *flushed = NULL != peer ? &peer->rdma.flushed : &domain->flushed;

    osc_rdma_guard_enter(&nic->guard);
    const uint64_t ticket = domain->tickets;
    while (0 != (wait.outstanding = unfinished(domain, peer, ticket))) {
        osc_rdma_guard_leave(&nic->guard);
        osc_rdma_wait_step(&wait);
        osc_rdma_guard_enter(&nic->guard);
    }
    const uint64_t written = NULL != peer ? peer->rdma.written : domain->written;
    const bool landed = written == *flushed || domain->written == domain->flushed;
    osc_rdma_guard_leave(&nic->guard);
    if (landed || OSC_RDMA_LOCALLY == reach) {
        return;
    }

    const int status = nic->btl->btl_flush(nic->btl, NULL != peer ? peer->rdma.endpoint : NULL);
    if (OPAL_SUCCESS != status) {
        osc_rdma_abort("btl/%s could not flush (error %d)", nic->name, status);
    }
    osc_rdma_guard_enter(&nic->guard);
    *flushed = osc_rdma_max(*flushed, written);
    osc_rdma_guard_leave(&nic->guard);
}
