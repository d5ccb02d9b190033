/* SPDX-License-Identifier: BSD-3-Clause */
/* A peer's memory that we reach with no help from it: mapped, by system call, or by a NIC. */
#ifndef OSC_RDMA_PATH_MEMORY_H
#define OSC_RDMA_PATH_MEMORY_H

#include "path/path.h"

/* `bytes` between the peer's memory and ours. Both cursors move on. */
typedef struct {
    osc_rdma_cursor_t *remote;
    osc_rdma_cursor_t *local;
    size_t bytes;
    osc_rdma_completion_t *completion; /* held while the local memory is in use; may be NULL */
} osc_rdma_move_t;

/* An operation on one aligned word of 4 or 8 bytes. */
typedef struct {
    uint64_t address;
    osc_rdma_op_t op;
    osc_rdma_number_t number;
    size_t size;
    const void *operand; /* read during the call */
    void *result;        /* may be NULL */
    osc_rdma_completion_t *completion;
} osc_rdma_atomic_t;

struct osc_rdma_memory {
    int (*write)(osc_rdma_peer_t *peer, const osc_rdma_move_t *move);
    int (*read)(osc_rdma_peer_t *peer, const osc_rdma_move_t *move);

    /* NULL if there are no atomics. `atomic` takes compare-and-swap on any size that `has_size`,
     * and whatever else `is_native`; but may yet answer OMPI_ERR_NOT_AVAILABLE to one of the
     * latter. */
    bool (*has_size)(const osc_rdma_peer_t *peer, size_t size);
    bool (*is_native)(const osc_rdma_peer_t *peer, osc_rdma_reduction_t reduction);
    int (*atomic)(osc_rdma_peer_t *peer, const osc_rdma_atomic_t *atomic);

    /* Completes all that was issued. NULL if each call completes before it returns. */
    void (*drain)(osc_rdma_peer_t *peer, osc_rdma_flush_t reach);
};

extern const osc_rdma_memory_t osc_rdma_direct_memory;
extern const osc_rdma_memory_t osc_rdma_copy_memory;
extern const osc_rdma_memory_t osc_rdma_rdma_memory;

OSC_RDMA_INLINE void osc_rdma_drain(osc_rdma_peer_t *peer, osc_rdma_flush_t reach)
{
    if (NULL != peer->updates->drain) {
        peer->updates->drain(peer, reach);
    }
}

/* A word of 4 or 8 bytes as an integer, and back. */
OSC_RDMA_INLINE uint64_t osc_rdma_word_from(const void *bytes, size_t size)
{
    uint64_t wide;
    uint32_t narrow;
    if (sizeof wide == size) {
        memcpy(&wide, bytes, sizeof wide);
        return wide;
    }
    memcpy(&narrow, bytes, sizeof narrow);
    return narrow;
}

#endif
