/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/control.h"

#include "common/wait.h"

static size_t posts_end(size_t posters)
{
    return sizeof(osc_rdma_control_t) + OPAL_ALIGN(posters, 64, size_t) / 8;
}

/* Other nodes have other numbers of ranks, so whatever they look at allows for the most. */
size_t osc_rdma_control_log_key(const osc_rdma_context_t *context, int rank)
{
    return posts_end(
        (size_t) (context->nic_atomics || 0 == rank ? context->size : context->local_count));
}

size_t osc_rdma_control_roll(const osc_rdma_context_t *context, osc_rdma_lease_kind_t kind)
{
    return osc_rdma_control_log_key(context, 0)
           + (context->dynamic && context->nic_atomics ? OSC_RDMA_LARGEST_KEY : 0)
           + kind * osc_rdma_roll_words(context) * sizeof(uint64_t);
}

size_t osc_rdma_control_bytes(const osc_rdma_context_t *context, int rank)
{
    size_t end = osc_rdma_control_log_key(context, rank);
    if (0 == rank) {
        end = osc_rdma_control_roll(context, OSC_RDMA_LEASES);
    } else if (context->nic_atomics) {
        end = osc_rdma_control_roll(context, 0);
    }
    /* Processors fetch lines in pairs. */
    return OPAL_ALIGN(end, 2 * OSC_RDMA_CACHE_LINE, size_t);
}

uint64_t osc_rdma_control_await(osc_rdma_peer_t *peer, osc_rdma_control_op_t op)
{
    uint64_t former = 0;
    osc_rdma_completion_t done = {0};
    op.result = &former;
    op.completion = &done;
    peer->endpoint->ops->control(peer->endpoint, &op);
    osc_rdma_wait_for(&done, peer->context, peer->rank);
    return former;
}

void osc_rdma_accumulate_await_lock(const osc_rdma_peer_t *peer)
{
    osc_rdma_wait_t wait = osc_rdma_wait(peer->context, "the accumulate lock of", peer->rank);
    do {
        osc_rdma_wait_step(&wait);
        /* A load leaves the cache line with the holder. */
        wait.holder = (int) OSC_RDMA_PEEK(&peer->control->accumulate_lock) - 1;
    } while (wait.holder >= 0 || !osc_rdma_accumulate_trylock(peer));
}

uint32_t osc_rdma_regions_lock(osc_rdma_peer_t *peer)
{
    osc_rdma_wait_t wait = osc_rdma_wait(peer->context, "the list of regions of", peer->rank);
    uint64_t word = osc_rdma_control_add(peer, OSC_RDMA_WORD(regions_lock), OSC_RDMA_TICKET);
    const uint32_t ticket = osc_rdma_ticket_drawn(word);
    while (!osc_rdma_ticket_is_served(ticket, word)) {
        osc_rdma_wait_step(&wait);
        word = osc_rdma_control_read(peer, OSC_RDMA_WORD(regions_lock));
    }
    return ticket;
}

/* Awaited, since the caller may be about to leave MPI. */
void osc_rdma_regions_unlock(osc_rdma_peer_t *peer, uint32_t ticket)
{
    (void) osc_rdma_control_add(peer, OSC_RDMA_WORD(regions_lock), osc_rdma_ticket_release(ticket));
}
