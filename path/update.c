/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/update.h"

#include "path/lock.h"
#include "path/memory.h"
#include "path/nic.h"
#include "path/settings.h"
#include "path/wait.h"

enum { CHUNKS = OSC_RDMA_WORKSPACE_BUFFERS, SMALL_CHUNK = 1024, LARGEST_WORD = 8 };

/* Whether an element is a word that atomics can serve. The op and the count have no say in this,
 * so all who touch an element agree on it. */
static bool is_word(const osc_rdma_peer_t *peer, const osc_rdma_element_t *element,
                    uint64_t address)
{
    return NULL != peer->updates->has_size && peer->updates->has_size(peer, element->size)
           && 0 == (address & (element->size - 1U));
}

static int compare_swap_loop(osc_rdma_peer_t *peer, osc_rdma_reduction_t reduction,
                             const osc_rdma_atomic_t *atomic)
{
    const size_t size = atomic->size;
    _Alignas(LARGEST_WORD) char operands[2 * LARGEST_WORD];
    _Alignas(LARGEST_WORD) char found[LARGEST_WORD] = {0}; /* a guess costs no more than a read */
    char *expected = operands + size;
    osc_rdma_completion_t done = {0};
    const osc_rdma_atomic_t swap = {.address = atomic->address,
                                    .op = OSC_RDMA_OP_COMPARE_SWAP,
                                    .size = size,
                                    .operand = operands,
                                    .result = found,
                                    .completion = &done};
    for (bool guessed = true;; guessed = false) {
        memcpy(expected, found, size);
        memcpy(operands, found, size);
        osc_rdma_reduce_packed(reduction, operands, atomic->operand, size);
        if (!guessed && 0 == memcmp(operands, expected, size)) {
            break;
        }
        const int status = peer->updates->atomic(peer, &swap);
        if (OMPI_SUCCESS != status) {
            return status;
        }
        osc_rdma_wait_for(&done, peer->domain, peer->rank);
        if (0 == memcmp(found, expected, size)) {
            break;
        }
    }
    if (NULL != atomic->result) {
        memcpy(atomic->result, found, size);
    }
    return OMPI_SUCCESS;
}

static int update_word(osc_rdma_peer_t *peer, osc_rdma_reduction_t reduction,
                       const osc_rdma_atomic_t *atomic)
{
    osc_rdma_domain_t *domain = peer->domain;
    if (peer->updates->is_native(peer, reduction)) {
        const int status = peer->updates->atomic(peer, atomic);
        if (OPAL_LIKELY(OMPI_ERR_NOT_AVAILABLE != status)) {
            osc_rdma_count(domain, &domain->counters.native_atomics, 1);
            return status;
        }
    }
    osc_rdma_count(domain, &domain->counters.looped_atomics, 1);
    return compare_swap_loop(peer, reduction, atomic);
}

/* Updates the next element by an atomic. A word has no padding, so it is whole on every side. */
static int update_next_word(osc_rdma_peer_t *peer, const osc_rdma_update_t *update,
                            osc_rdma_completion_t *completion)
{
    const osc_rdma_reduction_t reduction = update->reduction;
    const size_t size = reduction.element->size;
    osc_rdma_atomic_t atomic = {.address = update->target->address,
                                .op = reduction.op,
                                .number = reduction.element->number,
                                .size = size,
                                .completion = completion};
    osc_rdma_cursor_skip(update->target, size);
    if (OSC_RDMA_OP_NO_OP != reduction.op) {
        atomic.operand = (const void *) update->origin->address;
        osc_rdma_cursor_skip(update->origin, size);
    }
    if (NULL != update->result) {
        atomic.result = (void *) update->result->address;
        osc_rdma_cursor_skip(update->result, size);
    }
    return update_word(peer, reduction, &atomic);
}

static int update_words(osc_rdma_peer_t *peer, const osc_rdma_update_t *update,
                        osc_rdma_completion_t *completion)
{
    int status = OMPI_SUCCESS;
    for (size_t done = 0; done < update->bytes && OMPI_SUCCESS == status;
         done += update->reduction.element->size) {
        status = update_next_word(peer, update, completion);
    }
    return status;
}

static void update_in_place(const osc_rdma_update_t *update)
{
    if (NULL != update->result) {
        osc_rdma_cursor_t reader = *update->target;
        osc_rdma_copy(update->result, &reader, update->bytes);
    }
    osc_rdma_reduce(update->reduction, update->target, update->origin, update->bytes);
}

typedef struct {
    char *bytes;
    size_t size;
    osc_rdma_completion_t busy;
} chunk_t;

static int start_chunk(osc_rdma_peer_t *peer, osc_rdma_cursor_t *reader, chunk_t *chunk,
                       size_t size)
{
    osc_rdma_cursor_t local;
    osc_rdma_wait_for(&chunk->busy, peer->domain, peer->rank);
    chunk->size = size;
    osc_rdma_cursor_over_block(&local, (uintptr_t) chunk->bytes, size);
    return peer->updates->read(peer, &(osc_rdma_move_t){reader, &local, size, &chunk->busy});
}

static int finish_chunk(osc_rdma_peer_t *peer, const osc_rdma_update_t *update, chunk_t *chunk)
{
    const osc_rdma_reduction_t reduction = update->reduction;
    osc_rdma_scratch_t scratch;
    osc_rdma_wait_for(&chunk->busy, peer->domain, peer->rank);
    if (NULL != update->result) {
        osc_rdma_unpack(update->result, chunk->bytes, chunk->size);
    }
    for (size_t done = 0, piece = 0; done < chunk->size; done += piece) {
        piece = chunk->size - done;
        const char *operand
            = osc_rdma_next_piece(update->origin, &piece, reduction.element->size, &scratch);
        osc_rdma_reduce_packed(reduction, chunk->bytes + done, operand, piece);
    }
    osc_rdma_cursor_t local;
    osc_rdma_cursor_over_block(&local, (uintptr_t) chunk->bytes, chunk->size);
    return peer->updates->write(
        peer, &(osc_rdma_move_t){update->target, &local, chunk->size, &chunk->busy});
}

/* While one chunk is combined, the next is on its way here and the last on its way back. */
static int get_modify_put_in(osc_rdma_peer_t *peer, const osc_rdma_update_t *update, char *space,
                             size_t room)
{
    const size_t most = room - room % update->reduction.element->size;
    chunk_t chunks[CHUNKS] = {0};
    for (size_t i = 0; i < CHUNKS; i++) {
        chunks[i].bytes = space + i * room;
    }
    osc_rdma_cursor_t reader = *update->target;
    int status = start_chunk(peer, &reader, &chunks[0], osc_rdma_min(most, update->bytes));
    for (size_t i = 0, done = 0; done < update->bytes && OMPI_SUCCESS == status; i++) {
        done += chunks[i % CHUNKS].size;
        if (done < update->bytes) {
            status = start_chunk(peer, &reader, &chunks[(i + 1) % CHUNKS],
                                 osc_rdma_min(most, update->bytes - done));
        }
        if (OMPI_SUCCESS == status) {
            status = finish_chunk(peer, update, &chunks[i % CHUNKS]);
        }
    }
    for (size_t i = 0; i < CHUNKS; i++) {
        osc_rdma_wait_for(&chunks[i].busy, peer->domain, peer->rank);
    }
    return status;
}

static int get_modify_put(osc_rdma_peer_t *peer, const osc_rdma_update_t *update)
{
    _Alignas(OSC_RDMA_CACHE_LINE) char small[CHUNKS * SMALL_CHUNK];
    osc_rdma_nic_t *nic = peer->domain->nic;
    const size_t room = osc_rdma_round_up(
        osc_rdma_min(osc_rdma_settings.buffer_size, update->bytes), OSC_RDMA_CACHE_LINE);
    if (room <= SMALL_CHUNK) {
        return get_modify_put_in(peer, update, small, room);
    }
    int status;
    char *space = NULL != nic ? osc_rdma_nic_take_workspace(nic) : NULL;
    if (NULL != space) {
        status = get_modify_put_in(peer, update, space, room);
        osc_rdma_nic_return_workspace(nic);
    } else if (NULL != (space = aligned_alloc(OSC_RDMA_CACHE_LINE, CHUNKS * room))) {
        status = get_modify_put_in(peer, update, space, room);
        free(space);
    } else {
        status = get_modify_put_in(peer, update, small, SMALL_CHUNK);
    }
    return status;
}

/* Without atomics, by the fewest transfers. */
static int update_plainly(osc_rdma_peer_t *peer, const osc_rdma_update_t *update)
{
    const osc_rdma_memory_t *memory = peer->updates;
    if (&osc_rdma_direct_memory == memory) {
        update_in_place(update);
        return OMPI_SUCCESS;
    }
    if (OSC_RDMA_OP_NO_OP == update->reduction.op) {
        if (NULL == update->result) {
            osc_rdma_cursor_skip(update->target, update->bytes);
            return OMPI_SUCCESS;
        }
        return memory->read(
            peer, &(osc_rdma_move_t){update->target, update->result, update->bytes, NULL});
    }
    if (OSC_RDMA_OP_REPLACE == update->reduction.op && NULL == update->result) {
        return memory->write(
            peer, &(osc_rdma_move_t){update->target, update->origin, update->bytes, NULL});
    }
    return get_modify_put(peer, update);
}

static bool is_array_of_words(const osc_rdma_peer_t *peer, const osc_rdma_update_t *update)
{
    return update->target->left >= update->bytes
           && is_word(peer, update->reduction.element, update->target->address);
}

/* Under the lock a few network atomics take one round trip, where get and put take two. */
static bool atomics_are_quicker(const osc_rdma_peer_t *peer, const osc_rdma_update_t *update)
{
    const osc_rdma_reduction_t reduction = update->reduction;
    const bool one_transfer = OSC_RDMA_OP_NO_OP == reduction.op
                              || (OSC_RDMA_OP_REPLACE == reduction.op && NULL == update->result);
    return NULL != peer->domain->nic && !one_transfer && is_array_of_words(peer, update)
           && update->bytes / reduction.element->size <= osc_rdma_settings.network_max_atomics
           && peer->updates->is_native(peer, reduction);
}

/* Others update the words with no lock, so we must use atomics on them even while we hold it. */
static int update_each_element(osc_rdma_peer_t *peer, const osc_rdma_update_t *update)
{
    osc_rdma_update_t one = *update;
    one.bytes = update->reduction.element->size;
    int status = OMPI_SUCCESS;
    for (size_t done = 0; done < update->bytes && OMPI_SUCCESS == status; done += one.bytes) {
        status = is_word(peer, update->reduction.element, update->target->address)
                     ? update_next_word(peer, update, NULL)
                     : update_plainly(peer, &one);
    }
    return status;
}

int osc_rdma_update_locked(osc_rdma_peer_t *peer, const osc_rdma_update_t *update)
{
    int status;
    if (peer->domain->lock_free && is_word(peer, update->reduction.element, 0)) {
        status = update_each_element(peer, update);
    } else if (atomics_are_quicker(peer, update)) {
        status = update_words(peer, update, NULL);
    } else {
        status = update_plainly(peer, update);
    }
    osc_rdma_drain(peer, OSC_RDMA_REMOTELY);
    return status;
}

/* A NIC may reorder atomics, so those on the same words go one after the other. */
static void keep_order(osc_rdma_peer_t *peer, uint64_t low, uint64_t high)
{
    if (NULL == peer->updates->drain || !peer->domain->ordered) {
        return;
    }
    if (opal_using_threads()) {
        osc_rdma_drain(peer, OSC_RDMA_REMOTELY);
        return;
    }
    if (low < peer->rdma.atomics_high && peer->rdma.atomics_low < high) {
        osc_rdma_drain(peer, OSC_RDMA_REMOTELY);
        peer->rdma.atomics_high = 0;
    }
    peer->rdma.atomics_low
        = 0 == peer->rdma.atomics_high ? low : osc_rdma_min(peer->rdma.atomics_low, low);
    peer->rdma.atomics_high = osc_rdma_max(peer->rdma.atomics_high, high);
}

/* Under accumulate_ops=same_op a read meets only reads, and a compare-and-swap only its like. */
static bool meets_no_locked_update(const osc_rdma_peer_t *peer, const osc_rdma_update_t *update)
{
    const osc_rdma_op_t op = update->reduction.op;
    return NULL != peer->domain->nic && 0 != (peer->domain->wishes & OSC_RDMA_SAME_OP)
           && (OSC_RDMA_OP_NO_OP == op
               || (OSC_RDMA_OP_COMPARE_SWAP == op && atomics_are_quicker(peer, update)));
}

int osc_rdma_update(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    osc_rdma_domain_t *domain = peer->domain;
    osc_rdma_cursor_t target;
    osc_rdma_cursor_t origin;
    osc_rdma_cursor_t result;
    const osc_rdma_update_t update
        = {access->reduction, &target, &origin, access->fetches ? &result : NULL, access->bytes};
    osc_rdma_cursor_over(&target, &access->target, peer->update_base, access->bytes);
    osc_rdma_cursor_over(&origin, &access->origin, 0, access->bytes);
    if (access->fetches) {
        osc_rdma_cursor_over(&result, &access->result, 0, access->bytes);
    }

    if (domain->lock_free) {
        if (is_array_of_words(peer, &update)) {
            keep_order(peer, target.address, target.address + access->bytes);
            return update_words(peer, &update, access->completion);
        }
        keep_order(peer, 0, UINT64_MAX);
    }
    if (peer->epoch.alone || meets_no_locked_update(peer, &update)) {
        return osc_rdma_update_locked(peer, &update);
    }
    osc_rdma_count(domain, &domain->counters.locked_updates, domain->lock_free);
    osc_rdma_mutex_acquire(peer, OSC_RDMA_WORD(accumulate_lock));
    const int status = osc_rdma_update_locked(peer, &update);
    osc_rdma_mutex_release(peer, OSC_RDMA_WORD(accumulate_lock));
    return status;
}
