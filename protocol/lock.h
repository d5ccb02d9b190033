/* SPDX-License-Identifier: BSD-3-Clause */
/* The reader-writer lock of MPI_Win_lock, in each rank's control block.
 *
 * Its word has three fields: readers, the writer's rank plus one, and writers that wait. Adding and
 * compare-and-swap suffice, since some NICs have no more. tests/spin/lock.pml is the model.
 *
 * Writers race for it, which keeps it busy. One that has lost for long draws a ticket instead, and
 * in its turn reserves the lock by the word's last bit. */
#ifndef OSC_RDMA_PROTOCOL_LOCK_H
#define OSC_RDMA_PROTOCOL_LOCK_H

#include "protocol/control.h"

#define OSC_RDMA_FIELD_BITS 21
#define OSC_RDMA_FIELD ((UINT64_C(1) << OSC_RDMA_FIELD_BITS) - 1)
#define OSC_RDMA_READER UINT64_C(1)
#define OSC_RDMA_WRITER (OSC_RDMA_READER << OSC_RDMA_FIELD_BITS)
#define OSC_RDMA_WAITER (OSC_RDMA_WRITER << OSC_RDMA_FIELD_BITS)
#define OSC_RDMA_RESERVED (OSC_RDMA_WAITER << OSC_RDMA_FIELD_BITS)
#define OSC_RDMA_READERS (OSC_RDMA_FIELD * OSC_RDMA_READER)
#define OSC_RDMA_WRITERS (OSC_RDMA_FIELD * OSC_RDMA_WRITER)

typedef enum { OSC_RDMA_RACING, OSC_RDMA_IN_LINE, OSC_RDMA_HAS_RESERVED } osc_rdma_standing_t;

/* One contender's state from one try to the next. Starts zeroed but for the first three. */
typedef struct {
    osc_rdma_lock_mode_t mode;
    int rank;
    osc_rdma_backoff_t *backoff;
    bool tried;
    bool queued;                  /* counted in the word: a writer as waiting, a reader as next */
    osc_rdma_standing_t standing; /* of a writer */
    uint32_t ticket;
    uint64_t since;
    uint64_t seen; /* the word at the last refusal */
} osc_rdma_attempt_t;

/* What a holder of that rank has added to the word. */
OSC_RDMA_INLINE uint64_t osc_rdma_lock_share(osc_rdma_lock_mode_t mode, int rank)
{
    return OSC_RDMA_SHARED == mode
               ? OSC_RDMA_READER
               : (((uint64_t) rank & OSC_RDMA_FIELD >> 1) + 1) * OSC_RDMA_WRITER;
}

/* Reads a lock word: its writer, or -1, and the number of its readers. */
OSC_RDMA_INLINE int osc_rdma_lock_writer(uint64_t word)
{
    return (int) ((word & OSC_RDMA_WRITERS) / OSC_RDMA_WRITER) - 1;
}

OSC_RDMA_INLINE int osc_rdma_lock_readers(uint64_t word)
{
    return (int) (word & OSC_RDMA_READERS);
}

/* Takes an exclusive lock that nobody holds or waits for, or leaves no trace. */
OSC_RDMA_INLINE bool osc_rdma_lock_seize(osc_rdma_control_t *control, uint64_t share)
{
    uint64_t unlocked = 0;
    return __atomic_compare_exchange_n(&control->lock, &unlocked, share, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_RELAXED);
}

OSC_RDMA_INLINE void osc_rdma_lock_release_mapped(osc_rdma_control_t *control, uint64_t share)
{
    assert(OSC_RDMA_READER == share ? 0 != (OSC_RDMA_PEEK(&control->lock) & OSC_RDMA_READERS)
                                    : share == (OSC_RDMA_PEEK(&control->lock) & OSC_RDMA_WRITERS));
    __atomic_fetch_sub(&control->lock, share, __ATOMIC_SEQ_CST);
    osc_rdma_fence_after_release();
}

/* On a mapped word it never waits, so a callback may use it. A contender that has tried goes on
 * until it succeeds. */
bool osc_rdma_lock_try(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt);

/* An endpoint's `lock` and `unlock`, where the target has no part in them. On a NIC the release is
 * left in the background. */
void osc_rdma_lock_by_atomics(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode);
void osc_rdma_unlock_by_atomics(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode);

#endif
