/* SPDX-License-Identifier: BSD-3-Clause */
/* What one rank tells another in active target synchronization. */
#ifndef OSC_RDMA_PROTOCOL_SIGNAL_H
#define OSC_RDMA_PROTOCOL_SIGNAL_H

#include "common/mix.h"
#include "protocol/control.h"

enum { OSC_RDMA_COMPLETION_COUNT = (1 << 24) - 1 };

/* What an origin adds to its target's `completions`: one, and above that count a hash of its rank,
 * from which a hang report can tell whose are missing. */
OSC_RDMA_INLINE uint64_t osc_rdma_completion_weight(int rank)
{
    return (osc_rdma_mix((uint64_t) rank + 1) & ~(uint64_t) OSC_RDMA_COMPLETION_COUNT) + 1;
}

/* An endpoint's `notify`, where the target has no part in it. */
void osc_rdma_notify_by_atomics(osc_rdma_endpoint_t *endpoint, osc_rdma_signal_t signal);

/* For a signal that has come as a message. Never waits. */
void osc_rdma_signal_deliver(osc_rdma_peer_t *from, osc_rdma_signal_t signal);

/* Whether this peer has posted to us an odd number of times, by whichever means. */
OSC_RDMA_INLINE bool osc_rdma_post_parity(const osc_rdma_peer_t *peer)
{
    const uint64_t *posts = peer->context->control->posts;
    return OSC_RDMA_LOAD(&peer->message_parity)
           != (peer->slot >= 0 && 1 & OSC_RDMA_LOAD(&posts[peer->slot / 64]) >> peer->slot % 64);
}

/* Runs over the transports, so that a window needs no communicator of its own. `number` counts the
 * window's barriers from 1. */
void osc_rdma_barrier(osc_rdma_context_t *context, uint64_t number, bool may_sleep);

#endif
