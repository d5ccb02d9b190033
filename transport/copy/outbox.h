/* SPDX-License-Identifier: BSD-3-Clause */
/* The origin's side of the mailbox. Nothing here waits, and all of it needs the outboxes' lock. */
#ifndef OSC_RDMA_TRANSPORT_COPY_OUTBOX_H
#define OSC_RDMA_TRANSPORT_COPY_OUTBOX_H

#include "common/thread_lock.h"
#include "transport/copy/neighbour.h"

typedef struct {
    osc_rdma_thread_lock_t lock;
    opal_list_t active;
    bool any_active;       /* a hint, without the lock */
    unsigned buffers_used; /* one bit each */
} osc_rdma_outboxes_t;

extern osc_rdma_outboxes_t osc_rdma_outboxes;

OSC_RDMA_INLINE bool osc_rdma_outbox_is_idle(const osc_rdma_outbox_t *outbox)
{
    return outbox->opened == outbox->finished;
}

/* Whether the peer may be posted to, and has looked at its mailbox since the last time. */
bool osc_rdma_outbox_is_heeded(osc_rdma_peer_t *peer);

/* Opens a batch where none is open; false if all buffers are in use. */
bool osc_rdma_outbox_open(osc_rdma_peer_t *peer);

/* Gives the open batch room for `bytes` and some more; false if it has all there is. */
bool osc_rdma_outbox_grow(osc_rdma_outbox_t *outbox, size_t bytes);

/* Where the outbox is idle and heeded. `*done` is set if the target does the copy. */
void osc_rdma_outbox_offer(osc_rdma_peer_t *peer, const osc_rdma_split_copy_t *split, bool *done);

/* Finishes the sealed batch if it can, and then seals the open one. Returns those finished. */
int osc_rdma_outbox_advance(osc_rdma_outbox_t *outbox);
int osc_rdma_outboxes_advance(void);

/* At teardown: drops the batches, unless the target is at work on one. True once none is left. */
bool osc_rdma_outbox_abandon(osc_rdma_outbox_t *outbox);

#endif
