/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/signal.h"

#include "compat/runtime.h"
#include "common/wait.h"

void osc_rdma_notify_by_atomics(osc_rdma_endpoint_t *endpoint, osc_rdma_signal_t signal)
{
    osc_rdma_peer_t *peer = endpoint->peer;
    if (OSC_RDMA_SIGNAL_COMPLETE == signal) {
        endpoint->ops->flush(endpoint, OSC_RDMA_REMOTE);
        osc_rdma_control_send(peer, OSC_RDMA_WORD(completions),
                              osc_rdma_completion_weight(peer->context->rank));
        return;
    }
    const size_t slot = (size_t) peer->context->self->slot;
    const uint64_t bit = UINT64_C(1) << slot % 64;
    peer->posted_parity = !peer->posted_parity;
    osc_rdma_control_send(peer, OSC_RDMA_WORD(posts) + slot / 64 * sizeof(uint64_t),
                          peer->posted_parity ? bit : -bit);
}

void osc_rdma_signal_deliver(osc_rdma_peer_t *from, osc_rdma_signal_t signal)
{
    if (OSC_RDMA_SIGNAL_POST == signal) {
        OSC_RDMA_STORE(&from->message_parity, !from->message_parity);
    } else {
        __atomic_fetch_add(&from->context->control->completions,
                           osc_rdma_completion_weight(from->rank), __ATOMIC_SEQ_CST);
    }
}

/* The dissemination barrier of Hensgen, Finkel and Manber. A rank can be one barrier ahead of
 * another but not two, so with two words for each round a signal is a plain write. */
void osc_rdma_barrier(osc_rdma_context_t *context, uint64_t number, bool may_sleep)
{
    const int64_t size = context->size;
    const uint64_t *word = &context->control->barrier[0][number % 2];
    for (int64_t distance = 1; distance < size; distance *= 2, word += 2) {
        osc_rdma_peer_t *ahead
            = osc_rdma_essential(osc_rdma_peer(context, (int) ((context->rank + distance) % size)));
        osc_rdma_control_start(
            ahead,
            (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_WRITE,
                                    .word = (size_t) ((char *) word - (char *) context->control),
                                    .value = number,
                                    .expected = number > 2 ? number - 2 : 0,
                                    .completion = &context->background});

        const int behind = (int) ((context->rank + size - distance) % size);
        osc_rdma_wait_t wait = osc_rdma_wait(context, "a barrier signal from", behind);
        wait.awaits = OSC_RDMA_AWAITS_EVERYONE;
        wait.may_sleep = may_sleep;
        while (OSC_RDMA_LOAD(word) != number) {
            osc_rdma_wait_step(&wait);
        }
    }
    /* Others wait for our signals, and we may not be back in MPI for long. */
    osc_rdma_wait_for_background(context);
}
