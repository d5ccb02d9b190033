/* SPDX-License-Identifier: BSD-3-Clause */
/* The segment that each process shares with its neighbours: a slot for each that posts to it, and
 * the buffers of the batches that it posts itself.
 *
 * The origin posts batch n by writing the request. Whoever then moves `claimed` from n - 1 to n
 * carries it out: the target if it is polling, else the origin, by copy. Either way the target
 * answers n when it next looks, and until then nothing more is posted. Each of the three has a
 * cache line to itself, so that a claim that nobody contests moves none. tests/spin/mailbox.pml is
 * the model. */
#ifndef OSC_RDMA_TRANSPORT_COPY_MAILBOX_H
#define OSC_RDMA_TRANSPORT_COPY_MAILBOX_H

#include "compat/base.h"

enum {
    OSC_RDMA_SLOTS = 512, /* further origins always copy */
    OSC_RDMA_SLOT_WORDS = OSC_RDMA_SLOTS / 64,
    OSC_RDMA_SLOT_BYTES = 48,
    OSC_RDMA_BUFFERS = 12,
    OSC_RDMA_BUFFER_RECORDS = 32768 + 256,
    OSC_RDMA_BUFFER_REPLIES = 32768 - 256,

    /* In place of a buffer's number. */
    OSC_RDMA_RECORDS_IN_SLOT = 0xfe,
    OSC_RDMA_SPLIT_COPY_IN_SLOT = 0xff,
};

/* Part of a long put or get. The kernel's copy is bound by one core, so two halves at once take
 * half the time. */
typedef struct {
    uint64_t offset; /* in the target's window */
    uint64_t buffer; /* in the origin's memory */
    uint64_t bytes;
    uint64_t fetches;
} osc_rdma_split_copy_t;

typedef struct {
    uint32_t sequence;
    uint32_t window; /* the low half of its id */
    uint16_t origin; /* among the window's ranks on this node */
    uint16_t bytes;
    uint8_t buffer; /* in the origin's mailbox */
    bool accumulates;
    union {
        _Alignas(uint64_t) char records[OSC_RDMA_SLOT_BYTES];
        osc_rdma_split_copy_t split;
    };
} osc_rdma_slot_request_t;

typedef struct {
    uint32_t sequence;
    int32_t error;
    char replies[OSC_RDMA_SLOT_BYTES];
    bool listening; /* the target polls this slot; else only its doorbell */
} osc_rdma_slot_answer_t;

/* Processors fetch lines in pairs. */
#define OSC_RDMA_APART _Alignas(2 * OSC_RDMA_CACHE_LINE)

typedef struct {
    OSC_RDMA_APART osc_rdma_slot_request_t request;
    OSC_RDMA_APART osc_rdma_slot_answer_t answer;
    OSC_RDMA_APART uint32_t claimed;
} osc_rdma_slot_t;

typedef struct {
    char records[OSC_RDMA_BUFFER_RECORDS];
    char replies[OSC_RDMA_BUFFER_REPLIES];
} osc_rdma_mailbox_buffer_t;

typedef struct {
    uint64_t address; /* in its owner */
    uint64_t probe;
    uint64_t taken[OSC_RDMA_SLOT_WORDS];
    OSC_RDMA_APART uint64_t rung; /* a bit for each word of the doorbells */
    uint64_t doorbells[OSC_RDMA_SLOT_WORDS];
    osc_rdma_slot_t slots[OSC_RDMA_SLOTS];
    _Alignas(4096) osc_rdma_mailbox_buffer_t buffers[OSC_RDMA_BUFFERS];
} osc_rdma_mailbox_t;

_Static_assert(sizeof(osc_rdma_mailbox_t) <= 1 << 20, "a usual `ulimit -f` allows it");

/* NULL until a window has needed it. */
extern osc_rdma_mailbox_t *osc_rdma_own_mailbox;

OSC_RDMA_INLINE bool osc_rdma_slot_claim(osc_rdma_slot_t *slot, uint32_t sequence)
{
    uint32_t before = sequence - 1;
    return __atomic_compare_exchange_n(&slot->claimed, &before, sequence, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
}

#endif
