/* SPDX-License-Identifier: BSD-3-Clause */
/* What two processes share for the batches that one posts to the other.
 *
 * The origin posts batch n by writing the request. Whoever then moves `claimed` from n - 1 to n
 * carries it out: the target if it is polling, else the origin, by copy. Either way the target
 * answers n when it next looks, and until then nothing more is posted. Each of the three has a
 * cache line to itself, so that a claim that nobody contests moves none. tests/spin/mailbox.pml is
 * the model. */
#ifndef OSC_RDMA_PATH_MAILBOX_SLOT_H
#define OSC_RDMA_PATH_MAILBOX_SLOT_H

#include "compat/host.h"

enum {
    OSC_RDMA_SLOTS = 256, /* further origins always copy */
    OSC_RDMA_BATCHES = 32,
    OSC_RDMA_BATCH_RECORDS = 32768 + 256,
    OSC_RDMA_BATCH_REPLIES = 32768 - 256,
    OSC_RDMA_BATCH_BUFFER = OSC_RDMA_BATCH_RECORDS + OSC_RDMA_BATCH_REPLIES,
    OSC_RDMA_SLOT_BYTES = 48,
    OSC_RDMA_IN_SLOT = 0xff, /* in place of a batch's number */
};

typedef struct {
    uint32_t sequence;
    uint32_t window;
    uint16_t origin; /* among the window's ranks on this node */
    uint16_t bytes;
    uint8_t batch; /* in the origin's arena */
    bool updates;
    bool is_share; /* `records` holds an osc_rdma_share_t */
    _Alignas(8) char records[OSC_RDMA_SLOT_BYTES];
} osc_rdma_slot_request_t;

typedef struct {
    uint32_t sequence;
    int32_t error;
    char replies[OSC_RDMA_SLOT_BYTES];
} osc_rdma_slot_answer_t;

/* Processors fetch lines in pairs. */
#define OSC_RDMA_APART _Alignas(2 * OSC_RDMA_CACHE_LINE)

typedef struct {
    OSC_RDMA_APART osc_rdma_slot_request_t request;
    OSC_RDMA_APART osc_rdma_slot_answer_t answer;
    OSC_RDMA_APART uint32_t claimed;
} osc_rdma_slot_t;

typedef struct {
    OSC_RDMA_APART uint32_t slots_taken;
    osc_rdma_slot_t slots[OSC_RDMA_SLOTS];
} osc_rdma_inbox_t;

OSC_RDMA_INLINE bool osc_rdma_slot_claim(osc_rdma_slot_t *slot, uint32_t sequence)
{
    uint32_t before = sequence - 1;
    return __atomic_compare_exchange_n(&slot->claimed, &before, sequence, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

#endif
