/* SPDX-License-Identifier: BSD-3-Clause */
/* Part of a long put or get, which either of the two processes can copy by one system call. The
 * kernel's copy is bound by one core, so two halves at once take half the time. */
#ifndef OSC_RDMA_PATH_MAILBOX_SHARE_H
#define OSC_RDMA_PATH_MAILBOX_SHARE_H

#include "path/arena.h"

typedef struct {
    uint64_t offset; /* in the target's window */
    uint64_t buffer; /* in the origin's memory */
    size_t bytes;
    bool fetches;
} osc_rdma_share_t;

_Static_assert(sizeof(osc_rdma_share_t) <= OSC_RDMA_SLOT_BYTES, "a share travels in the slot");

/* At the origin. */
int osc_rdma_share_copy(osc_rdma_peer_t *target, const osc_rdma_share_t *share);

/* At the target, which checks the range again. */
int osc_rdma_share_serve(const osc_rdma_peer_t *self, const osc_rdma_neighbour_t *origin,
                         const osc_rdma_share_t *share);

#endif
