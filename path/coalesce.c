/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/coalesce.h"

#include "path/network.h"

enum {
    SMALL = 256, /* bytes of a call */
    CELLS = 64,  /* one bit each in `used_cells` */
    PIECES = 64,
};

/* The gets from one aligned stretch of a peer's memory, which one operation could read. */
typedef struct {
    osc_rdma_peer_t *peer;
    uint64_t base;
    size_t count;
    osc_rdma_piece_t pieces[PIECES]; /* their offsets are from `base` */
} cell_t;

static cell_t cells[CELLS];
static uint64_t used_cells;

/* A put that is still growing. */
static struct {
    osc_rdma_transfer_t *transfer; /* or NULL */
    osc_rdma_remote_t remote;
    size_t bytes;
} open_put;

static bool progress_is_registered;

static bool is_small_block(const osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    return move->bytes <= SMALL && move->remote->left >= move->bytes
           && move->local->left >= move->bytes && NULL == move->completion && NULL == peer->regions
           && !opal_using_threads();
}

static void step_over(const osc_rdma_move_t *move)
{
    osc_rdma_cursor_advance(move->remote, move->bytes);
    osc_rdma_cursor_advance(move->local, move->bytes);
}

/* Takes the transfer out first, since a BTL may make progress inside any call. */
static int try_open_put(void)
{
    osc_rdma_transfer_t *transfer = open_put.transfer;
    if (NULL == transfer) {
        return 0;
    }
    open_put.transfer = NULL;
    if (osc_rdma_network_try_put(transfer, open_put.remote,
                                 (struct iovec){transfer->buffer, open_put.bytes})) {
        return 1;
    }
    open_put.transfer = transfer;
    return 0;
}

static void issue_open_put(void)
{
    osc_rdma_transfer_t *transfer = open_put.transfer;
    if (NULL != transfer) {
        open_put.transfer = NULL;
        osc_rdma_network_put(transfer, open_put.remote,
                             (struct iovec){transfer->buffer, open_put.bytes});
    }
}

bool osc_rdma_coalesce_put(osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    const osc_rdma_nic_t *nic = peer->domain->nic;
    const uint64_t address = move->remote->address;
    if (!is_small_block(peer, move) || 0 != ((address | move->bytes) & (nic->put_alignment - 1))) {
        return false;
    }
    const size_t room = osc_rdma_min(nic->large_buffer, nic->put_limit);
    const bool follows = address == peer->rdma.put_end && 0 != peer->rdma.in_flight;
    peer->rdma.put_end = address + move->bytes;
    if (!follows || move->bytes > room) {
        return false;
    }
    if (NULL == open_put.transfer || peer != open_put.transfer->peer
        || address != open_put.remote.address + open_put.bytes
        || open_put.bytes + move->bytes > room) {
        progress_is_registered
            = progress_is_registered || OPAL_SUCCESS == opal_progress_register(try_open_put);
        if (!progress_is_registered) {
            return false;
        }
        issue_open_put();
        open_put.transfer = osc_rdma_transfer_begin(peer, room, NULL);
        open_put.remote = (osc_rdma_remote_t){address, peer->rdma.data_handle};
        open_put.bytes = 0;
    }
    osc_rdma_move(open_put.transfer->buffer + open_put.bytes, (const void *) move->local->address,
                  move->bytes);
    open_put.bytes += move->bytes;
    step_over(move);
    return true;
}

/* The offsets in a cell that hold these pieces, widened to the NIC's alignment. */
static osc_rdma_extent_t span_of(const cell_t *cell, const osc_rdma_piece_t *pieces, size_t count)
{
    const size_t alignment = cell->peer->domain->nic->get_alignment;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (size_t i = 0; i < count; i++) {
        low = osc_rdma_min(low, pieces[i].offset);
        high = osc_rdma_max(high, (uint64_t) pieces[i].offset + pieces[i].length);
    }
    low = osc_rdma_round_down(low, alignment);
    return (osc_rdma_extent_t){low, osc_rdma_round_up(high, alignment) - low};
}

static void get_span(const cell_t *cell, osc_rdma_transfer_t *transfer, osc_rdma_extent_t span)
{
    osc_rdma_network_get(transfer,
                         (osc_rdma_remote_t){cell->base + span.base, cell->peer->rdma.data_handle},
                         (struct iovec){transfer->buffer, span.size});
}

static void get_alone(const cell_t *cell, const osc_rdma_piece_t *piece)
{
    const osc_rdma_extent_t span = span_of(cell, piece, 1);
    osc_rdma_transfer_t *transfer = osc_rdma_transfer_begin(cell->peer, span.size, NULL);
    osc_rdma_transfer_deliver_to(transfer, piece->destination, piece->offset - span.base,
                                 piece->length);
    get_span(cell, transfer, span);
}

/* False if the gaps would cost more than the operations saved. */
static bool get_together(const cell_t *cell)
{
    const osc_rdma_extent_t span = span_of(cell, cell->pieces, cell->count);
    size_t worth = (cell->count - 1) * OSC_RDMA_CHEAP_GAP;
    for (size_t i = 0; i < cell->count; i++) {
        worth += cell->pieces[i].length;
    }
    osc_rdma_piece_t *pieces
        = cell->count > 1 && span.size <= worth ? malloc(cell->count * sizeof *pieces) : NULL;
    if (NULL == pieces) {
        return false;
    }
    for (size_t i = 0; i < cell->count; i++) {
        pieces[i] = cell->pieces[i];
        pieces[i].offset -= (uint32_t) span.base;
    }
    osc_rdma_transfer_t *transfer = osc_rdma_transfer_begin(cell->peer, span.size, NULL);
    transfer->pieces = pieces;
    transfer->piece_count = cell->count;
    get_span(cell, transfer, span);
    return true;
}

static void issue_cell(unsigned index)
{
    const cell_t *cell = &cells[index];
    if (!get_together(cell)) {
        for (size_t i = 0; i < cell->count; i++) {
            get_alone(cell, &cell->pieces[i]);
        }
    }
    used_cells &= ~(UINT64_C(1) << index);
}

static void add_piece(cell_t *cell, osc_rdma_piece_t piece)
{
    if (0 != cell->count) {
        osc_rdma_piece_t *last = &cell->pieces[cell->count - 1];
        if (last->offset + last->length == piece.offset
            && last->destination + last->length == piece.destination) {
            last->length += piece.length;
            return;
        }
    }
    cell->pieces[cell->count++] = piece;
}

bool osc_rdma_coalesce_get(osc_rdma_peer_t *peer, const osc_rdma_move_t *move)
{
    if (0 == peer->rdma.in_flight || !is_small_block(peer, move)) {
        return false;
    }
    const osc_rdma_nic_t *nic = peer->domain->nic;
    const int shift = 63 - __builtin_clzll(osc_rdma_min(nic->large_buffer, nic->get_limit));
    const uint64_t address = move->remote->address;
    const uint64_t number = address >> shift;
    if (number != (address + move->bytes - 1) >> shift) {
        return false;
    }

    const unsigned index = (unsigned) ((number + (uint64_t) peer->rank) % CELLS);
    const uint64_t bit = UINT64_C(1) << index;
    cell_t *cell = &cells[index];
    if (0 != (used_cells & bit)
        && (peer != cell->peer || number << shift != cell->base || PIECES == cell->count)) {
        issue_cell(index);
    }
    if (0 == (used_cells & bit)) {
        used_cells |= bit;
        cell->peer = peer;
        cell->base = number << shift;
        cell->count = 0;
    }
    add_piece(cell, (osc_rdma_piece_t){(char *) move->local->address,
                                       (uint32_t) (address - cell->base), (uint32_t) move->bytes});
    step_over(move);
    return true;
}

void osc_rdma_coalesce_issue(const osc_rdma_domain_t *domain, const osc_rdma_peer_t *peer)
{
    issue_open_put();
    for (uint64_t left = used_cells; 0 != left; left &= left - 1) {
        const unsigned index = (unsigned) __builtin_ctzll(left);
        if (NULL != peer ? peer == cells[index].peer : domain == cells[index].peer->domain) {
            issue_cell(index);
        }
    }
}

void osc_rdma_coalesce_abandon(const osc_rdma_domain_t *domain)
{
    if (NULL != open_put.transfer && domain == open_put.transfer->peer->domain) {
        open_put.transfer = NULL;
    }
    for (unsigned index = 0; index < CELLS; index++) {
        if (0 != (used_cells >> index & 1) && domain == cells[index].peer->domain) {
            used_cells &= ~(UINT64_C(1) << index);
        }
    }
}

void osc_rdma_coalesce_finalize(void)
{
    if (progress_is_registered) {
        (void) opal_progress_unregister(try_open_put);
        progress_is_registered = false;
    }
}
