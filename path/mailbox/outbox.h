/* SPDX-License-Identifier: BSD-3-Clause */
/* The batches on their way to one neighbour: one being filled, and one posted. Nothing here waits,
 * and all of it needs osc_rdma_outboxes.guard. */
#ifndef OSC_RDMA_PATH_MAILBOX_OUTBOX_H
#define OSC_RDMA_PATH_MAILBOX_OUTBOX_H

#include "path/arena.h"
#include "path/mailbox/share.h"
#include "path/message/encode.h"

/* A batch holds records for one window. */
typedef struct {
    osc_rdma_peer_t *peer; /* NULL if there is no batch */
    unsigned buffer;
    size_t bytes, reply_bytes;
    bool updates;
    bool is_share;
} osc_rdma_parcel_t;

typedef enum { OSC_RDMA_POSTED, OSC_RDMA_CLAIMED, OSC_RDMA_TAKEN_BACK } osc_rdma_parcel_state_t;

typedef struct osc_rdma_mailbox {
    opal_list_item_t item; /* while it has a batch */
    osc_rdma_batch_t batch;
    osc_rdma_parcel_t open, posted;
    uint64_t opened, finished; /* batches, ever */
    uint64_t flush_goal;

    osc_rdma_slot_t *slot;
    uint32_t sequence;
    osc_rdma_parcel_state_t state;
    unsigned polls;
    uint64_t patience, deadline;
    struct osc_rdma_mailbox *next;
} osc_rdma_mailbox_t;

typedef struct {
    osc_rdma_guard_t guard;
    opal_list_t active;
    osc_rdma_mailbox_t *all;
    uint32_t reserved_buffers, free_buffers; /* one bit each */
} osc_rdma_outboxes_t;

extern osc_rdma_outboxes_t osc_rdma_outboxes;

OSC_RDMA_INLINE bool osc_rdma_mailbox_is_idle(const osc_rdma_mailbox_t *mailbox)
{
    return mailbox->opened == mailbox->finished;
}

/* Whether the neighbour has looked at its mailbox since we last posted. */
OSC_RDMA_INLINE bool osc_rdma_mailbox_is_answered(const osc_rdma_mailbox_t *mailbox)
{
    return OSC_RDMA_LOAD(&mailbox->slot->answer.sequence) == mailbox->sequence;
}

/* NULL if the neighbour has no slot left, or we have no memory. */
osc_rdma_mailbox_t *osc_rdma_mailbox_of(osc_rdma_neighbour_t *neighbour);

/* Opens a batch where none is open; false if all buffers are in use. */
bool osc_rdma_mailbox_open(osc_rdma_mailbox_t *mailbox, osc_rdma_peer_t *peer);

/* Posts a share where the mailbox is idle; false if all buffers are in use. */
bool osc_rdma_mailbox_offer(osc_rdma_mailbox_t *mailbox, osc_rdma_peer_t *peer,
                            const osc_rdma_share_t *share);

/* Gives the open batch room for `bytes` and some more; false if it has all there is. */
bool osc_rdma_mailbox_grow(osc_rdma_mailbox_t *mailbox, size_t bytes);

/* Finishes the posted batch if it can, and then posts the open one. Returns the batches finished.
 */
int osc_rdma_mailbox_advance(osc_rdma_mailbox_t *mailbox);
int osc_rdma_mailbox_advance_all(void);

#endif
