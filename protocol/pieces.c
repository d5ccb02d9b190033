/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/pieces.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static size_t whole_elements(size_t bytes, size_t size)
{
    return 0 == (size & (size - 1)) ? OPAL_DOWN_ALIGN(bytes, size, size_t) : bytes - bytes % size;
}

static osc_rdma_extent_t take_block(osc_rdma_cursor_t *target, const osc_rdma_element_t *element,
                                    size_t most)
{
    const uint64_t address = target->address;
    if (OSC_RDMA_PAIR == element->number) {
        return (osc_rdma_extent_t){address,
                                   osc_rdma_cursor_take_elements(target, element, most).length};
    }
    most = osc_rdma_min(most, target->left);
    osc_rdma_cursor_advance(target, most);
    return (osc_rdma_extent_t){address, most};
}

static void step_over(osc_rdma_cursor_t *cursor, size_t bytes)
{
    if (OPAL_LIKELY(bytes <= cursor->left)) {
        osc_rdma_cursor_advance(cursor, bytes);
    } else {
        osc_rdma_cursor_skip(cursor, bytes);
    }
}

static const char *take_operand(osc_rdma_cursor_t *origin, size_t bytes, osc_rdma_store_t *store)
{
    const char *operand = (const char *) origin->address;
    if (!store->takes_all && origin->left >= bytes) {
        osc_rdma_cursor_advance(origin, bytes);
        return operand;
    }
    operand = store->next;
    osc_rdma_pack(store->next, origin, bytes);
    store->next += OPAL_ALIGN(bytes, sizeof(uint64_t), size_t);
    return operand;
}

void osc_rdma_pieces_add(osc_rdma_pieces_t *pieces, osc_rdma_walk_t *walk,
                         osc_rdma_reduction_t reduction, bool fetches, size_t longest,
                         osc_rdma_store_t *store)
{
    const osc_rdma_element_t *element = reduction.element;
    const size_t operand_per_byte = osc_rdma_operand_bytes(reduction.op, 1);
    const size_t writes = 0 != element->gap ? 2 : 1;
    osc_rdma_piece_t piece
        = {.element = osc_rdma_element_index(element),
           .op = (uint8_t) reduction.op,
           .spreads_result = fetches && 0 != element->gap && NULL != walk->result.type};
    assert(longest >= element->size);
    while (0 != walk->remaining && pieces->count + writes <= pieces->capacity) {
        size_t most = osc_rdma_min(walk->remaining, longest);
        if (fetches) {
            most = osc_rdma_min(most, osc_rdma_max(walk->result.left, element->size));
        }
        if (0 != operand_per_byte && (store->takes_all || walk->origin.left < most)) {
            most = osc_rdma_min(most, (size_t) (store->end - store->next) / operand_per_byte);
        }
        if (most < element->size) {
            return;
        }
        const osc_rdma_extent_t block
            = take_block(&walk->target, element, whole_elements(most, element->size));
        piece.address = block.base;
        piece.bytes = (uint32_t) block.size;
        if (0 != operand_per_byte) {
            piece.operand = take_operand(&walk->origin, operand_per_byte * block.size, store);
        }
        if (fetches) {
            piece.result = (char *) walk->result.address;
            step_over(&walk->result, block.size);
        }
        pieces->all[pieces->count++] = piece;
        pieces->capacity -= writes - 1;
        pieces->bytes += block.size;
        walk->remaining -= block.size;
    }
}

/* One pass of a radix sort, which is stable, and for a full list ten times as fast as qsort(). */
static void sort_by_digit(const osc_rdma_piece_t *all, const uint16_t *from, uint16_t *to,
                          size_t count, unsigned shift)
{
    uint16_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[(all[from[i]].address >> shift) % DIGITS + 1]++;
    }
    for (size_t digit = 0; digit < DIGITS; digit++) {
        starts[digit + 1] += starts[digit];
    }
    for (size_t i = 0; i < count; i++) {
        to[starts[(all[from[i]].address >> shift) % DIGITS]++] = from[i];
    }
}

static void sort(osc_rdma_pieces_t *pieces, size_t first, size_t count)
{
    const osc_rdma_piece_t *all = pieces->all;
    uint64_t differing = 0;
    bool ascending = true;
    for (size_t i = 0; i < count; i++) {
        pieces->by_address[i] = (uint16_t) (first + i);
        differing |= all[first + i].address ^ all[first].address;
        ascending &= 0 == i || all[first + i].address >= all[first + i - 1].address;
    }
    while (!ascending && 0 != differing) {
        const unsigned shift = (unsigned) __builtin_ctzll(differing);
        sort_by_digit(all, pieces->by_address, pieces->by_span, count, shift);
        memcpy(pieces->by_address, pieces->by_span, count * sizeof pieces->by_span[0]);
        differing &= ~((uint64_t) (DIGITS - 1) << shift);
    }
}

static uint64_t end_of(const osc_rdma_piece_t *piece)
{
    return piece->address + piece->bytes + osc_rdma_elements[piece->element].gap;
}

static int compare_indices(const void *first, const void *second)
{
    return *(const uint16_t *) first - *(const uint16_t *) second;
}

/* A page that neither piece touches need not be mapped. */
static bool may_have_hole(uint64_t end_of_one, uint64_t start_of_next)
{
    enum { SMALLEST_PAGE = 4096 };
    return start_of_next / SMALLEST_PAGE > (end_of_one - 1) / SMALLEST_PAGE + 1;
}

/* Gives a span the pieces from its `first` on that fit. False if one that must does not. */
static bool fill_span(osc_rdma_pieces_t *pieces, osc_rdma_span_t *span, size_t count,
                      osc_rdma_span_limits_t *limits)
{
    uint64_t end = span->address;
    size_t affordable = limits->gap;
    bool overlaps = false;
    size_t i = span->first;
    for (; i < count; i++) {
        const osc_rdma_piece_t *piece = &pieces->all[pieces->by_address[i]];
        const uint64_t new_end = osc_rdma_max(end, end_of(piece));
        const bool fits = new_end - span->address <= limits->span;
        if (piece->address < end || i == span->first) {
            overlaps |= piece->address < end;
            if (!fits) {
                return false;
            }
        } else if (!fits || piece->address - end > osc_rdma_min(affordable, limits->gaps)
                   || may_have_hole(end, piece->address)) {
            break;
        } else {
            limits->gaps -= piece->address - end;
            affordable += limits->gap - (piece->address - end);
        }
        end = new_end;
        span->reads |= OSC_RDMA_OP_REPLACE != piece->op || NULL != piece->result;
        pieces->by_span[i] = pieces->by_address[i];
    }
    span->end = (uint16_t) i;
    span->bytes = (uint32_t) (end - span->address);
    if (overlaps) {
        qsort(&pieces->by_span[span->first], i - span->first, sizeof(uint16_t), compare_indices);
    }
    return true;
}

bool osc_rdma_pieces_plan(osc_rdma_pieces_t *pieces, size_t first, size_t end,
                          osc_rdma_span_limits_t limits)
{
    const size_t count = end - first;
    sort(pieces, first, count);
    pieces->span_count = 0;
    for (size_t i = 0; i < count;) {
        osc_rdma_span_t *span = &pieces->spans[pieces->span_count++];
        *span = (osc_rdma_span_t){.address = pieces->all[pieces->by_address[i]].address,
                                  .first = (uint16_t) i};
        if (!fill_span(pieces, span, count, &limits)) {
            return false;
        }
        i = span->end;
    }
    return true;
}

static void apply_spread(const osc_rdma_piece_t *piece, char *target)
{
    const osc_rdma_reduction_t reduction = osc_rdma_piece_reduction(piece);
    char former[OSC_RDMA_LARGEST_ELEMENT];
    osc_rdma_element_gather(reduction.element, former, target);
    osc_rdma_reduce_spread(reduction, target, piece->operand);
    if (piece->spreads_result) {
        osc_rdma_element_spread(reduction.element, piece->result, former);
    } else if (NULL != piece->result) {
        memcpy(piece->result, former, piece->bytes);
    }
}

void osc_rdma_span_apply(const osc_rdma_pieces_t *pieces, const osc_rdma_span_t *span, char *copy)
{
    for (size_t i = span->first; i < span->end; i++) {
        const osc_rdma_piece_t *piece = &pieces->all[pieces->by_span[i]];
        char *target = copy + (piece->address - span->address);
        if (0 != osc_rdma_elements[piece->element].gap) {
            apply_spread(piece, target);
            continue;
        }
        if (NULL != piece->result) {
            osc_rdma_move(piece->result, target, piece->bytes);
        }
        if (OSC_RDMA_OP_NO_OP != piece->op) {
            osc_rdma_reduce_packed(osc_rdma_piece_reduction(piece), target, piece->operand,
                                   piece->bytes);
        }
    }
}

/* Invariant 5: not even an element's own gap is written. */
static osc_rdma_extent_t next_half(const osc_rdma_piece_t *piece, osc_rdma_write_back_t *position)
{
    const osc_rdma_element_t *element = &osc_rdma_elements[piece->element];
    position->in_second_half = !position->in_second_half;
    if (position->in_second_half) {
        return (osc_rdma_extent_t){piece->address, element->head};
    }
    position->index++;
    return (osc_rdma_extent_t){piece->address + element->head + element->gap,
                               piece->bytes - element->head};
}

bool osc_rdma_span_next_write(const osc_rdma_pieces_t *pieces, const osc_rdma_span_t *span,
                              osc_rdma_write_back_t *position, osc_rdma_extent_t *stretch)
{
    *stretch = (osc_rdma_extent_t){0};
    for (; position->index < span->end; position->index++) {
        const osc_rdma_piece_t *piece = &pieces->all[pieces->by_address[position->index]];
        const bool has_gap = 0 != osc_rdma_elements[piece->element].gap;
        if (OSC_RDMA_OP_NO_OP == piece->op) {
            continue;
        }
        if (0 != stretch->size && (has_gap || piece->address > stretch->base + stretch->size)) {
            break;
        }
        if (has_gap) {
            *stretch = next_half(piece, position);
            break;
        }
        stretch->base = 0 != stretch->size ? stretch->base : piece->address;
        stretch->size = osc_rdma_max(stretch->size, end_of(piece) - stretch->base);
    }
    return 0 != stretch->size;
}
