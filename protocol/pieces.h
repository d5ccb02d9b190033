/* SPDX-License-Identifier: BSD-3-Clause */
/* Many small operations on memory that can only be read and written from afar.
 *
 * Each transfer is dear, so the pieces are sorted into spans. A span is read whole, with any short
 * gaps; its pieces are carried out on the copy, in the order in which they were added; and the
 * bytes that they changed are written back. So pieces may overlap. A put is MPI_REPLACE here, and a
 * get MPI_NO_OP. */
#ifndef OSC_RDMA_PROTOCOL_PIECES_H
#define OSC_RDMA_PROTOCOL_PIECES_H

#include "common/access.h"

enum { OSC_RDMA_MOST_PIECES = 1024 }; /* the kernel's UIO_MAXIOV */

/* One block of whole elements, or one padded element. */
typedef struct {
    uint64_t address;
    const char *operand;
    char *result;   /* or NULL */
    uint32_t bytes; /* without the element's gap */
    uint8_t element, op;
    bool spreads_result; /* that has the gap too */
} osc_rdma_piece_t;

typedef struct {
    uint64_t address;
    uint32_t bytes;
    uint16_t first, end; /* its pieces, in either of the two orders */
    bool reads;          /* something in it depends on what is there */
} osc_rdma_span_t;

typedef struct {
    size_t count, capacity;
    size_t bytes;
    size_t span_count;
    osc_rdma_piece_t all[OSC_RDMA_MOST_PIECES];
    uint16_t by_address[OSC_RDMA_MOST_PIECES]; /* of equal ones, the earlier first */
    uint16_t by_span[OSC_RDMA_MOST_PIECES];
    osc_rdma_span_t spans[OSC_RDMA_MOST_PIECES];
} osc_rdma_pieces_t;

/* Room for operands that are not one block, or that must outlast the call. */
typedef struct {
    char *next, *end;
    bool takes_all;
} osc_rdma_store_t;

typedef struct {
    size_t gap;  /* worth reading to save a transfer; in a span, short ones pay for longer */
    size_t gaps; /* the most in all */
    size_t span;
} osc_rdma_span_limits_t;

/* How far the writing back of a span has got. */
typedef struct {
    size_t index;
    bool in_second_half;
} osc_rdma_write_back_t;

OSC_RDMA_INLINE void osc_rdma_pieces_clear(osc_rdma_pieces_t *pieces)
{
    pieces->count = pieces->bytes = 0;
    pieces->capacity = OSC_RDMA_MOST_PIECES;
}

OSC_RDMA_INLINE osc_rdma_reduction_t osc_rdma_piece_reduction(const osc_rdma_piece_t *piece)
{
    return (osc_rdma_reduction_t){&osc_rdma_elements[piece->element], piece->op};
}

OSC_RDMA_INLINE osc_rdma_reduction_t osc_rdma_as_reduction(bool fetches)
{
    return (osc_rdma_reduction_t){osc_rdma_element_named(MPI_BYTE),
                                  fetches ? OSC_RDMA_OP_NO_OP : OSC_RDMA_OP_REPLACE};
}

/* Adds as much of the walk as there is room for, in pieces of up to `longest` bytes. */
void osc_rdma_pieces_add(osc_rdma_pieces_t *pieces, osc_rdma_walk_t *walk,
                         osc_rdma_reduction_t reduction, bool fetches, size_t longest,
                         osc_rdma_store_t *store);

/* Makes the spans of the pieces from `first` up to `end`. False if some overlap so as to need a
 * longer one than the limit. */
bool osc_rdma_pieces_plan(osc_rdma_pieces_t *pieces, size_t first, size_t end,
                          osc_rdma_span_limits_t limits);

void osc_rdma_span_apply(const osc_rdma_pieces_t *pieces, const osc_rdma_span_t *span, char *copy);

/* The next stretch to write, and a move past it. False if there is none. It starts with the span's
 * `first` as its index. */
bool osc_rdma_span_next_write(const osc_rdma_pieces_t *pieces, const osc_rdma_span_t *span,
                              osc_rdma_write_back_t *position, osc_rdma_extent_t *stretch);

#endif
