/* SPDX-License-Identifier: BSD-3-Clause */
/* Another process on this node, which all windows share; and what one window keeps of them. */
#ifndef OSC_RDMA_TRANSPORT_COPY_NEIGHBOUR_H
#define OSC_RDMA_TRANSPORT_COPY_NEIGHBOUR_H

#include "common/peer.h"
#include "memory/mapping.h"
#include "protocol/encode.h"
#include "transport/copy/mailbox.h"

/* A batch that is full or due. Its records are for one window. */
typedef struct {
    osc_rdma_peer_t *peer; /* NULL if there is none */
    uint8_t buffer;
    size_t bytes, reply_bytes;
    bool accumulates;
    bool needs_target; /* the kernel will not copy what it names */
    bool *split_done;  /* of a split copy: set if the target has done it */
} osc_rdma_sealed_t;

typedef enum {
    OSC_RDMA_UNPOSTED, /* it needs the target, which has yet to answer an earlier one */
    OSC_RDMA_POSTED,
    OSC_RDMA_CLAIMED,
    OSC_RDMA_TAKEN_BACK,
} osc_rdma_sealed_state_t;

/* The batches on their way to a neighbour: one being filled, and one sealed. */
typedef struct {
    opal_list_item_t item; /* while it has either */
    osc_rdma_batch_t batch;
    osc_rdma_peer_t *open_peer; /* NULL if none is being filled */
    uint8_t open_buffer;
    osc_rdma_sealed_t sealed;
    osc_rdma_sealed_state_t state;
    uint64_t opened, finished; /* ever */
    uint64_t flush_goal;

    osc_rdma_slot_t *slot; /* or NULL */
    uint32_t sequence;
    bool has_rung;
    unsigned polls;
    uint64_t timeout, deadline;
} osc_rdma_outbox_t;

typedef struct {
    osc_rdma_outbox_t outbox;
    osc_rdma_mapping_t *mapping;
    osc_rdma_mailbox_t *mailbox;
    pid_t pid;
    bool refuses_copies; /* since it was met, as when it has turned its core dumps off */
} osc_rdma_neighbour_t;

typedef struct {
    osc_rdma_iface_t super;
    osc_rdma_neighbour_t *neighbours[]; /* in the order of the context's `locals` */
} osc_rdma_copy_iface_t;

typedef struct {
    osc_rdma_endpoint_t super;
    osc_rdma_neighbour_t *neighbour;
} osc_rdma_copy_endpoint_t;

OSC_RDMA_INLINE osc_rdma_neighbour_t *osc_rdma_neighbour_of(const osc_rdma_peer_t *peer)
{
    return ((const osc_rdma_copy_endpoint_t *) peer->endpoint)->neighbour;
}

/* These two return 0 or an errno. The second fails if the kernel will not copy to the process. */
int osc_rdma_mailbox_make(osc_rdma_locator_t *locator);
int osc_rdma_neighbour_meet(const osc_rdma_locator_t *locator, bool lasts,
                            osc_rdma_neighbour_t **neighbour);
void osc_rdma_neighbour_leave(osc_rdma_neighbour_t *neighbour);

void osc_rdma_mailbox_finalize(void);

#endif
