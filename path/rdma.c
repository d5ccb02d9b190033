/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory behind a NIC: cuts each transfer into what the BTL's limits and handles allow. */
#include "path/rdma.h"

#include "path/burst.h"
#include "path/coalesce.h"
#include "path/network.h"
#include "path/settings.h"
#include "path/wait.h"

enum {
    WORD = 8,
    CHEAP_COPY = 4096, /* staging this much costs less than finding a registration */
};

/* Where the next bytes are, and how many of them one handle covers. */
typedef struct {
    osc_rdma_remote_t remote;
    size_t room;
    _Alignas(WORD) unsigned char handle[MCA_BTL_REG_HANDLE_MAX_SIZE];
} place_t;

static bool locate(const osc_rdma_peer_t *peer, uint64_t address, place_t *place)
{
    place->remote = (osc_rdma_remote_t){address, peer->rdma.data_handle};
    place->room = SIZE_MAX;
    if (NULL == peer->regions || NULL == peer->rdma.data_handle) {
        return true;
    }
    osc_rdma_extent_t region;
    if (!osc_rdma_regions_lookup(peer->regions, address, &region, place->handle)) {
        return false;
    }
    place->remote.handle = place->handle;
    place->room = region.base + region.size - address;
    return true;
}

static uint64_t atomic_now(osc_rdma_peer_t *peer, osc_rdma_remote_t remote, osc_rdma_op_t op,
                           const uint64_t *operands)
{
    uint64_t old = 0;
    osc_rdma_completion_t done = {0};
    const osc_rdma_atomic_t atomic = {.address = remote.address,
                                      .op = op,
                                      .number = OSC_RDMA_UNSIGNED,
                                      .size = sizeof old,
                                      .operand = operands,
                                      .result = &old,
                                      .completion = &done};
    (void) osc_rdma_network_atomic(peer, &atomic, remote.handle);
    osc_rdma_wait_for(&done, peer->domain, peer->rank);
    return old;
}

static osc_rdma_remote_t control_word(const osc_rdma_peer_t *peer, size_t word)
{
    return (osc_rdma_remote_t){peer->rdma.control_address + word, peer->rdma.control_handle};
}

uint64_t osc_rdma_rdma_control_add(osc_rdma_peer_t *peer, size_t word, uint64_t value)
{
    return atomic_now(peer, control_word(peer, word), OSC_RDMA_OP_SUM, &value);
}

/* Threads could keep the background from ever emptying. And a software NIC carries out an operation
 * on ourselves only while we make progress, which we may be about to stop. */
void osc_rdma_rdma_control_send(osc_rdma_peer_t *peer, size_t word, uint64_t value)
{
    if (opal_using_threads() || peer == peer->domain->self) {
        (void) osc_rdma_rdma_control_add(peer, word, value);
        return;
    }
    const osc_rdma_atomic_t atomic = {.address = control_word(peer, word).address,
                                      .op = OSC_RDMA_OP_SUM,
                                      .number = OSC_RDMA_UNSIGNED,
                                      .size = sizeof value,
                                      .operand = &value,
                                      .completion = &peer->domain->background};
    (void) osc_rdma_network_atomic(peer, &atomic, peer->rdma.control_handle);
}

uint64_t osc_rdma_rdma_control_compare_swap(osc_rdma_peer_t *peer, size_t word, uint64_t expected,
                                            uint64_t value)
{
    return atomic_now(peer, control_word(peer, word), OSC_RDMA_OP_COMPARE_SWAP,
                      (const uint64_t[]){value, expected});
}

/* Users raise osc_rdma_buffer_size where registering is slow. */
static size_t largest_staged(const osc_rdma_nic_t *nic)
{
    return nic->large_buffer > OSC_RDMA_DEFAULT_BUFFER
               ? nic->large_buffer
               : osc_rdma_min(nic->large_buffer, CHEAP_COPY);
}

/* Begins a transfer straight from or to the user's memory if that is possible and beats a copy,
 * and cuts `local` down to its size. */
static osc_rdma_transfer_t *begin_in_place(osc_rdma_peer_t *peer, const osc_rdma_move_t *move,
                                           struct iovec *local, uint32_t access)
{
    const osc_rdma_nic_t *nic = peer->domain->nic;
    const bool registers
        = 0 != nic->handle_bytes && !osc_rdma_nic_in_workspace(nic, local->iov_base);
    const size_t worthwhile = registers ? largest_staged(nic) : OSC_RDMA_SMALL_BUFFER;
    mca_btl_base_registration_handle_t *registration = NULL;
    if (local->iov_len <= worthwhile) {
        return NULL;
    }
    if (registers) {
        registration = nic->btl->btl_register_mem(nic->btl, peer->rdma.endpoint, local->iov_base,
                                                  local->iov_len, access);
        if (NULL == registration) {
            return NULL;
        }
    }
    osc_rdma_transfer_t *transfer = osc_rdma_transfer_begin(peer, 0, move->completion);
    transfer->registration = registration;
    osc_rdma_cursor_advance(move->local, local->iov_len);
    return transfer;
}

/* As much of the local block as can go unstaged with `bytes` at an aligned remote address. */
static struct iovec local_block(const osc_rdma_move_t *move, size_t bytes, size_t alignment)
{
    const osc_rdma_cursor_t *local = move->local;
    const size_t length
        = 0 == (local->address & (alignment - 1)) ? osc_rdma_min(local->left, bytes) : 0;
    return (struct iovec){(void *) local->address, osc_rdma_round_down(length, alignment)};
}

/* A put would overwrite the neighbours of bytes that the NIC cannot address. */
static size_t write_within_word(osc_rdma_peer_t *peer, const osc_rdma_move_t *move,
                                osc_rdma_remote_t remote, size_t bytes)
{
    const size_t offset = remote.address % WORD;
    char fresh[WORD];
    uint64_t operands[2];
    uint64_t found = 0;
    bytes = osc_rdma_min(bytes, WORD - offset);
    remote.address -= offset;
    osc_rdma_pack(fresh, move->local, bytes);
    do {
        operands[0] = operands[1] = found;
        memcpy((char *) operands + offset, fresh, bytes);
        found = atomic_now(peer, remote, OSC_RDMA_OP_COMPARE_SWAP, operands);
    } while (found != operands[1]);
    return bytes;
}

/* Writes the first of `bytes` in one operation, and returns how many. */
static size_t write_some(osc_rdma_peer_t *peer, const osc_rdma_move_t *move,
                         osc_rdma_remote_t remote, size_t bytes)
{
    const osc_rdma_nic_t *nic = peer->domain->nic;
    if (bytes < nic->put_alignment || 0 != (remote.address & (nic->put_alignment - 1))) {
        return write_within_word(peer, move, remote, bytes);
    }
    bytes = osc_rdma_round_down(osc_rdma_min(bytes, nic->put_limit), nic->put_alignment);
    struct iovec local = local_block(move, bytes, nic->put_alignment);
    osc_rdma_transfer_t *transfer = begin_in_place(peer, move, &local, 0);
    if (NULL == transfer) {
        local.iov_len = osc_rdma_min(bytes, nic->large_buffer);
        transfer = osc_rdma_transfer_begin(peer, local.iov_len, NULL);
        local.iov_base = transfer->buffer;
        osc_rdma_pack(local.iov_base, move->local, local.iov_len);
    }
    osc_rdma_network_put(transfer, remote, local);
    return local.iov_len;
}

static int rdma_write(osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    if (osc_rdma_coalesce_put(peer, move)) {
        return OMPI_SUCCESS;
    }
    place_t place;
    for (size_t remaining = move->bytes; 0 != remaining;) {
        if (!locate(peer, move->remote->address, &place)) {
            return OMPI_ERR_RMA_RANGE;
        }
        const size_t block = osc_rdma_min(osc_rdma_min(move->remote->left, remaining), place.room);
        const size_t written = write_some(peer, move, place.remote, block);
        osc_rdma_cursor_advance(move->remote, written);
        remaining -= written;
    }
    return OMPI_SUCCESS;
}

/* Reads a run with its gaps, widened to the NIC's alignment, into a staging buffer. */
static void read_staged(osc_rdma_peer_t *peer, const osc_rdma_move_t *move, osc_rdma_run_t run,
                        const void *handle)
{
    const size_t alignment = peer->domain->nic->get_alignment;
    const uint64_t low = osc_rdma_round_down(run.address, alignment);
    const uint64_t high = osc_rdma_round_up(
        run.address + (run.count - 1) * (uint64_t) run.stride + run.length, alignment);
    osc_rdma_transfer_t *transfer = osc_rdma_transfer_begin(peer, high - low, move->completion);

    run.address = (uintptr_t) transfer->buffer + (run.address - low);
    transfer->fetched = run;
    if (move->local->left >= run.count * run.length) {
        osc_rdma_cursor_over_block(&transfer->destination, move->local->address,
                                   run.count * run.length);
    } else {
        transfer->destination = *move->local;
        if (NULL != move->local->type) {
            OMPI_DATATYPE_RETAIN(move->local->type);
        }
    }
    osc_rdma_cursor_skip(move->local, run.count * run.length);
    osc_rdma_network_get(transfer, (osc_rdma_remote_t){low, handle},
                         (struct iovec){transfer->buffer, high - low});
}

/* Reads the first of `bytes` in one operation, and returns how many. */
static size_t read_some(osc_rdma_peer_t *peer, const osc_rdma_move_t *move, const place_t *place,
                        size_t bytes)
{
    const osc_rdma_nic_t *nic = peer->domain->nic;
    osc_rdma_cursor_t *remote = move->remote;
    const size_t skew = remote->address & (nic->get_alignment - 1);
    const size_t block = osc_rdma_min(osc_rdma_min(remote->left, bytes), place->room);

    struct iovec local = local_block(move, 0 == skew ? osc_rdma_min(block, nic->get_limit) : 0,
                                     nic->get_alignment);
    osc_rdma_transfer_t *transfer
        = begin_in_place(peer, move, &local, MCA_BTL_REG_FLAG_LOCAL_WRITE);
    if (NULL != transfer) {
        osc_rdma_cursor_advance(remote, local.iov_len);
        osc_rdma_network_get(transfer, place->remote, local);
        return local.iov_len;
    }

    const size_t room
        = osc_rdma_min(osc_rdma_min(nic->large_buffer, nic->get_limit) - skew, place->room);
    size_t most = osc_rdma_min(block, room);
    if (most == remote->length && 0 != remote->blocks && remote->stride > 0
        && (size_t) remote->stride <= most + OSC_RDMA_CHEAP_GAP) {
        most = osc_rdma_min(bytes, ((room - most) / (size_t) remote->stride + 1) * most);
    }
    const osc_rdma_run_t run = osc_rdma_cursor_take(remote, most);
    read_staged(peer, move, run, place->remote.handle);
    return run.count * run.length;
}

static int rdma_read(osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    if (osc_rdma_coalesce_get(peer, move)) {
        return OMPI_SUCCESS;
    }
    place_t place;
    for (size_t remaining = move->bytes; 0 != remaining;) {
        if (!locate(peer, move->remote->address, &place)) {
            return OMPI_ERR_RMA_RANGE;
        }
        remaining -= read_some(peer, move, &place, remaining);
    }
    return OMPI_SUCCESS;
}

void osc_rdma_rdma_read_private(osc_rdma_peer_t *peer, struct iovec remote, const void *handle,
                                void *local)
{
    osc_rdma_cursor_t theirs;
    osc_rdma_cursor_t ours;
    osc_rdma_completion_t done = {0};
    osc_rdma_cursor_over_block(&theirs, (uintptr_t) remote.iov_base, remote.iov_len);
    osc_rdma_cursor_over_block(&ours, (uintptr_t) local, remote.iov_len);
    const osc_rdma_move_t move = {&theirs, &ours, remote.iov_len, &done};
    while (0 != theirs.left) {
        const place_t place = {.remote = {theirs.address, handle}, .room = SIZE_MAX};
        (void) read_some(peer, &move, &place, theirs.left);
    }
    osc_rdma_wait_for(&done, peer->domain, peer->rank);
}

static int rdma_atomic(osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic)
{
    place_t place;
    if (!locate(peer, atomic->address, &place)) {
        return OMPI_ERR_RMA_RANGE;
    }
    return osc_rdma_network_atomic(peer, atomic, place.remote.handle);
}

void osc_rdma_rdma_drain(osc_rdma_domain_t *domain, osc_rdma_peer_t *peer, osc_rdma_flush_t reach)
{
    if (!opal_using_threads()) {
        osc_rdma_coalesce_issue(domain, peer);
        osc_rdma_burst_finish();
        domain->updated_since_flush = false;
    }
    osc_rdma_network_drain(domain, peer, reach);
}

static void rdma_drain(osc_rdma_peer_t *peer, osc_rdma_flush_t reach)
{
    osc_rdma_rdma_drain(peer->domain, peer, reach);
}

const osc_rdma_memory_t osc_rdma_rdma_memory = {
    .write = rdma_write,
    .read = rdma_read,
    .has_size = osc_rdma_network_has_size,
    .is_native = osc_rdma_network_is_native,
    .atomic = rdma_atomic,
    .drain = rdma_drain,
};
