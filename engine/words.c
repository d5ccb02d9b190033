/* SPDX-License-Identifier: BSD-3-Clause */
/* Updates words by atomics. All the pieces of one word become one atomic: the NIC's own if it has a
 * fit one, and else compare-and-swap, until a guess at the word's value holds. */
#include "common/settings.h"
#include "compat/memory_checker.h"
#include "engine/batch.h"
#include "protocol/regions.h"

typedef enum { BY_READING, BY_NATIVE, BY_SUMMING, BY_SWAPPING } method_t;

bool osc_rdma_nic_has_atomic(const osc_rdma_nic_t *nic, osc_rdma_reduction_t reduction)
{
    return OSC_RDMA_OP_COMPARE_SWAP == reduction.op
           || (osc_rdma_settings.use_network_atomics
               && nic->device->driver.has_atomic(nic->device, reduction));
}

static const osc_rdma_piece_t *piece_at(const osc_rdma_nic_batch_t *batch, size_t index)
{
    return &batch->pieces.all[batch->pieces.by_address[index]];
}

static uint64_t *guess_for(const osc_rdma_nic_batch_t *batch, size_t first)
{
    const uint64_t place = piece_at(batch, first)->address ^ (uintptr_t) batch->endpoint << 16;
    return &batch->endpoint->iface->nic
                ->guesses[(place * UINT64_C(0x9e3779b97f4a7c15) >> 32) % OSC_RDMA_GUESSES];
}

static method_t method_of(const osc_rdma_nic_batch_t *batch, size_t first)
{
    const osc_rdma_nic_t *nic = batch->endpoint->iface->nic;
    const size_t end = batch->words[first].end;
    bool changes = false;
    for (size_t i = first; i < end; i++) {
        const osc_rdma_reduction_t reduction = osc_rdma_piece_reduction(piece_at(batch, i));
        if (OSC_RDMA_OP_NO_OP == reduction.op) {
            continue;
        }
        if (!osc_rdma_nic_has_atomic(nic, reduction)) {
            return BY_SWAPPING;
        }
        if (first + 1 == end) {
            return BY_NATIVE;
        }
        if (OSC_RDMA_OP_SUM != reduction.op || !osc_rdma_element_is_integer(reduction.element)) {
            return BY_SWAPPING;
        }
        changes = true;
    }
    return changes ? BY_SUMMING : BY_READING;
}

/* What the word becomes, if it is `value`. */
static uint64_t replay(const osc_rdma_nic_batch_t *batch, size_t first, uint64_t value,
                       bool gives_results)
{
    for (size_t i = first; i < batch->words[first].end; i++) {
        const osc_rdma_piece_t *piece = piece_at(batch, i);
        if (gives_results && NULL != piece->result) {
            osc_rdma_move(piece->result, &value, piece->bytes);
        }
        if (OSC_RDMA_OP_NO_OP != piece->op) {
            osc_rdma_reduce_packed(osc_rdma_piece_reduction(piece), &value, piece->operand,
                                   piece->bytes);
        }
    }
    return value;
}

static void conclude(osc_rdma_nic_batch_t *batch, size_t first, uint64_t former, bool looped)
{
    osc_rdma_context_t *context = batch->endpoint->super.peer->context;
    *guess_for(batch, first) = replay(batch, first, former, true);
    batch->words[first].needs_atomic = false;
    osc_rdma_count(context,
                   looped ? &context->counters.looped_atomics : &context->counters.native_atomics,
                   (int64_t) (batch->words[first].end - first));
}

/* Pieces that leave a true value as it is are done. */
static void observe(osc_rdma_nic_batch_t *batch, size_t first, const void *place)
{
    osc_rdma_word_t *word = &batch->words[first];
    word->value = 0;
    osc_rdma_move(&word->value, place, batch->class.word_size);
    word->observed = true;
    if (replay(batch, first, word->value, false) == word->value) {
        conclude(batch, first, word->value, BY_SWAPPING == word->method);
    }
}

/* A load sees a NIC's write of a whole word at once, and costs no round trip. */
static void observe_mapped(osc_rdma_nic_batch_t *batch, size_t first)
{
    const osc_rdma_peer_t *peer = batch->endpoint->super.peer;
    const uint64_t address
        = peer->mapped_base + (piece_at(batch, first)->address - batch->endpoint->base);
    if (peer->mapped && peer->context->may_map && sizeof(uint64_t) == batch->class.word_size
        && 0 == address % sizeof(uint64_t)) {
        const uint64_t value = __atomic_load_n((const uint64_t *) address, __ATOMIC_SEQ_CST);
        observe(batch, first, &value);
    }
}

static bool wants_value(const osc_rdma_word_t *word)
{
    return !word->observed && !word->unreadable
           && (BY_READING == word->method || BY_SWAPPING == word->method);
}

/* A get reads all the 64-bit word, which is registered, but may end outside the window. A memory
 * checker would report a software NIC's copy of that. Otherwise a get is better than an atomic,
 * which may write the value back over a store of its owner's. */
static bool get_would_be_reported(const osc_rdma_nic_batch_t *batch, uint64_t address)
{
    const osc_rdma_peer_t *peer = batch->endpoint->super.peer;
    osc_rdma_extent_t memory = {batch->endpoint->base, peer->size};
    return sizeof(uint64_t) != batch->class.word_size && osc_rdma_memory_is_checked()
           && (NULL == peer->regions
               || osc_rdma_regions_lookup(peer->regions, address, &memory, NULL))
           && OPAL_ALIGN(address + 1, sizeof(uint64_t), uint64_t) > memory.base + memory.size;
}

void osc_rdma_words_begin(osc_rdma_nic_batch_t *batch)
{
    const size_t count = batch->pieces.count;
    assert(batch->planned == count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && piece_at(batch, end)->address == piece_at(batch, first)->address) {
            end++;
        }
        osc_rdma_word_t *word = &batch->words[first];
        *word = (osc_rdma_word_t){.end = (uint16_t) end, .needs_atomic = true};
        word->method = (uint8_t) method_of(batch, first);
        osc_rdma_move(&word->value, guess_for(batch, first), batch->class.word_size);
        if (wants_value(word) && get_would_be_reported(batch, piece_at(batch, first)->address)) {
            word->unreadable = true;
            word->method = BY_SWAPPING;
        } else if (wants_value(word)) {
            observe_mapped(batch, first);
        }
    }
}

/* For a lone word, a wrong guess costs no more than a read. */
size_t osc_rdma_words_bytes_to_read(const osc_rdma_nic_batch_t *batch, const osc_rdma_span_t *span)
{
    size_t worth = 0, bytes = 0;
    for (size_t first = span->first; first < span->end; first = batch->words[first].end) {
        const osc_rdma_word_t *word = &batch->words[first];
        if (wants_value(word)) {
            worth += BY_READING == word->method ? 2 : 1;
            bytes = piece_at(batch, first)->address + batch->class.word_size - span->address;
        }
    }
    return worth >= 2 ? bytes : 0;
}

void osc_rdma_words_observe(osc_rdma_nic_batch_t *batch, const osc_rdma_span_t *span,
                            const char *copy)
{
    for (size_t first = span->first; first < span->end; first = batch->words[first].end) {
        if (wants_value(&batch->words[first])) {
            observe(batch, first, copy + (piece_at(batch, first)->address - span->address));
        }
    }
}

static void on_atomic(osc_rdma_transfer_t *transfer)
{
    osc_rdma_nic_batch_t *batch = transfer->batch;
    osc_rdma_word_t *word = &batch->words[transfer->index];
    uint64_t found = 0;
    osc_rdma_move(&found, transfer->work.local, batch->class.word_size);
    batch->pending--;
    if (BY_SWAPPING != word->method || found == word->value) {
        conclude(batch, transfer->index, found, BY_SWAPPING == word->method);
        return;
    }
    word->needs_atomic = batch->goes_again = true;
    observe(batch, transfer->index, &found);
}

static void describe(osc_rdma_work_t *work, const osc_rdma_nic_batch_t *batch, size_t first)
{
    const osc_rdma_piece_t *piece = piece_at(batch, first);
    const osc_rdma_word_t *word = &batch->words[first];
    if (BY_NATIVE == word->method) {
        work->op = piece->op;
        work->is_float = OSC_RDMA_FLOAT == osc_rdma_elements[piece->element].number
                         && OSC_RDMA_OP_REPLACE != piece->op
                         && OSC_RDMA_OP_COMPARE_SWAP != piece->op;
        memcpy(work->operands, piece->operand, osc_rdma_operand_bytes(piece->op, piece->bytes));
        return;
    }
    assert(BY_READING != word->method);
    const bool sums = BY_SUMMING == word->method;
    const uint64_t operand = replay(batch, first, sums ? 0 : word->value, false);
    work->op = sums ? OSC_RDMA_OP_SUM : OSC_RDMA_OP_COMPARE_SWAP;
    osc_rdma_move(work->operands, &operand, piece->bytes);
    osc_rdma_move(work->operands + piece->bytes, &word->value, piece->bytes);
}

/* False if it must be tried again. */
static bool try_word(osc_rdma_nic_batch_t *batch, size_t first)
{
    osc_rdma_transfer_t *transfer = osc_rdma_transfer_try_staged(
        batch->endpoint, OSC_RDMA_WORK_ATOMIC, batch->class.word_size);
    if (NULL == transfer) {
        return false;
    }
    int status = OMPI_ERR_RMA_RANGE;
    if (0 != osc_rdma_transfer_aim(transfer, piece_at(batch, first)->address)) {
        describe(&transfer->work, batch, first);
        transfer->then = on_atomic;
        transfer->batch = batch;
        transfer->index = first;
        status = osc_rdma_transfer_try_post(transfer);
    }
    if (OMPI_SUCCESS == status) {
        batch->pending++;
    } else {
        osc_rdma_transfer_cancel(transfer);
    }
    if (OMPI_ERR_NOT_SUPPORTED == status) {
        batch->words[first].method = BY_SWAPPING;
    } else if (OMPI_ERR_RMA_RANGE == status) {
        osc_rdma_peer_fail_late(batch->endpoint->super.peer, status);
    }
    return OMPI_SUCCESS == status || OMPI_ERR_RMA_RANGE == status;
}

bool osc_rdma_words_update(osc_rdma_nic_batch_t *batch)
{
    if (batch->goes_again && batch->next_word == batch->pieces.count) {
        batch->goes_again = false;
        batch->next_word = 0;
    }
    for (; batch->next_word < batch->pieces.count;
         batch->next_word = batch->words[batch->next_word].end) {
        osc_rdma_word_t *word = &batch->words[batch->next_word];
        if (word->needs_atomic && !try_word(batch, batch->next_word)) {
            return false;
        }
        word->needs_atomic = false;
    }
    return 0 == batch->pending && !batch->goes_again;
}
