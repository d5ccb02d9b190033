/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/indirect.h"

#include "compat/accelerator.h"
#include "compat/runtime.h"
#include "common/thread_lock.h"

enum {
    /* Another block in a call costs as much as copying this much more. */
    CHEAP_GAP = 1024,
    GAP_BYTES = 512 << 10,
    PADDING = OSC_RDMA_MOST_PIECES * 2 * OSC_RDMA_LARGEST_ELEMENT,
};

struct osc_rdma_round {
    osc_rdma_peer_t *peer;
    osc_rdma_copier_t copier;
    osc_rdma_store_t store;
    bool combines;
    osc_rdma_pieces_t pieces;
    struct iovec local[OSC_RDMA_MOST_PIECES], remote[OSC_RDMA_MOST_PIECES];
    _Alignas(OSC_RDMA_LARGEST_ELEMENT) char operands[OSC_RDMA_ROUND_BYTES];
    char copies[OSC_RDMA_ROUND_BYTES + GAP_BYTES + PADDING];
};

static osc_rdma_thread_lock_t lock;
static osc_rdma_round_t *the_round;

static void empty(osc_rdma_round_t *round)
{
    osc_rdma_pieces_clear(&round->pieces);
    round->store
        = (osc_rdma_store_t){round->operands, round->operands + sizeof round->operands, false};
    round->combines = false;
}

osc_rdma_round_t *osc_rdma_round_begin(osc_rdma_peer_t *peer, osc_rdma_copier_t copier)
{
    osc_rdma_thread_lock(&lock);
    if (NULL == the_round) {
        the_round
            = osc_rdma_essential(aligned_alloc(_Alignof(osc_rdma_round_t), sizeof *the_round));
    }
    the_round->peer = peer;
    the_round->copier = copier;
    empty(the_round);
    return the_round;
}

void osc_rdma_round_end(OSC_RDMA_UNUSED osc_rdma_round_t *round)
{
    assert(0 == round->pieces.count);
    osc_rdma_thread_unlock(&lock);
}

bool osc_rdma_round_has_room(const osc_rdma_round_t *round, size_t blocks, size_t bytes)
{
    return round->pieces.count + osc_rdma_max(blocks, 2) <= round->pieces.capacity
           && round->pieces.bytes + bytes <= OSC_RDMA_ROUND_BYTES;
}

void osc_rdma_round_add(osc_rdma_round_t *round, osc_rdma_walk_t *walk,
                        osc_rdma_reduction_t reduction, bool fetches)
{
    assert(osc_rdma_holds(&lock));
    const size_t room = OSC_RDMA_ROUND_BYTES - round->pieces.bytes;
    const size_t later = walk->remaining - osc_rdma_min(walk->remaining, room);
    walk->remaining -= later;
    osc_rdma_pieces_add(&round->pieces, walk, reduction, fetches, OSC_RDMA_ROUND_BYTES,
                        &round->store);
    walk->remaining += later;
    round->combines |= OSC_RDMA_OP_NO_OP != reduction.op && OSC_RDMA_OP_REPLACE != reduction.op;
    round->combines |= OSC_RDMA_OP_REPLACE == reduction.op && fetches;
}

/* The copy of a span is aligned as the span is, for the sake of the kernels. */
static char *place_after(char *previous_end, const osc_rdma_span_t *span)
{
    return previous_end + ((span->address - (uintptr_t) previous_end) % OSC_RDMA_LARGEST_ELEMENT);
}

static int read_spans(osc_rdma_round_t *round)
{
    size_t count = 0;
    char *copy = round->copies;
    for (size_t i = 0; i < round->pieces.span_count; i++) {
        const osc_rdma_span_t *span = &round->pieces.spans[i];
        copy = place_after(copy, span);
        if (span->reads || round->combines) {
            round->local[count] = (struct iovec){copy, span->bytes};
            round->remote[count++] = (struct iovec){(void *) span->address, span->bytes};
        }
        copy += span->bytes;
    }
    assert(copy <= round->copies + sizeof round->copies);
    return 0 != count ? round->copier(round->peer, false, round->local, round->remote, count)
                      : OMPI_SUCCESS;
}

static int modify_and_write(osc_rdma_round_t *round)
{
    size_t count = 0;
    char *copy = round->copies;
    for (size_t i = 0; i < round->pieces.span_count; i++) {
        const osc_rdma_span_t *span = &round->pieces.spans[i];
        osc_rdma_write_back_t position = {.index = span->first};
        osc_rdma_extent_t stretch;
        copy = place_after(copy, span);
        osc_rdma_span_apply(&round->pieces, span, copy);
        while (osc_rdma_span_next_write(&round->pieces, span, &position, &stretch)) {
            assert(count < OSC_RDMA_MOST_PIECES);
            round->local[count]
                = (struct iovec){copy + (stretch.base - span->address), stretch.size};
            round->remote[count++] = (struct iovec){(void *) stretch.base, stretch.size};
        }
        copy += span->bytes;
    }
    return 0 != count ? round->copier(round->peer, true, round->local, round->remote, count)
                      : OMPI_SUCCESS;
}

int osc_rdma_round_run(osc_rdma_round_t *round)
{
    /* Between the regions of a dynamic window there may be memory of another kind. */
    const bool may_mix = round->peer->context->dynamic && osc_rdma_copy_on_device == round->copier;
    const osc_rdma_span_limits_t limits = {may_mix ? 0 : CHEAP_GAP, GAP_BYTES, UINT32_MAX};
    assert(osc_rdma_holds(&lock));
    (void) osc_rdma_pieces_plan(&round->pieces, 0, round->pieces.count, limits);
    int status = read_spans(round);
    if (OMPI_SUCCESS == status) {
        status = modify_and_write(round);
    }
    empty(round);
    return status;
}

int osc_rdma_copy_on_device(OSC_RDMA_UNUSED osc_rdma_peer_t *peer, bool writes,
                            const struct iovec *local, const struct iovec *remote, size_t count)
{
    int status = OMPI_SUCCESS;
    for (size_t i = 0; i < count && OMPI_SUCCESS == status; i++) {
        void *to = writes ? remote[i].iov_base : local[i].iov_base;
        const void *from = writes ? local[i].iov_base : remote[i].iov_base;
        if (!osc_rdma_accelerator_owns(remote[i].iov_base)) {
            memcpy(to, from, local[i].iov_len);
        } else if (writes) {
            status = osc_rdma_accelerator_write(to, from, local[i].iov_len);
        } else {
            status = osc_rdma_accelerator_read(to, from, local[i].iov_len);
        }
    }
    return status;
}

void osc_rdma_rounds_finalize(void)
{
    free(the_round);
    the_round = NULL;
}
