/* SPDX-License-Identifier: BSD-3-Clause */
/* Under two_level, keeps MPI_Win_lock_all and exclusive locks apart by one word on rank 0.
 *
 * The word counts the holders of each kind and those who wait. Nobody is counted as a holder while
 * it waits, and a writer holds neither this nor its target's lock while it waits for the other: the
 * holder of one may be waiting, outside the window, for a rank that needs the other.
 *
 * Two things spare writers the visit. Where all ranks share a node, they only read the word, and
 * lock_all reads every rank's lock. Elsewhere they have a lease until the window's first lock_all.
 * tests/spin/lock.pml is the model. */
#ifndef OSC_RDMA_PROTOCOL_GATE_H
#define OSC_RDMA_PROTOCOL_GATE_H

#include "protocol/lease.h"
#include "protocol/lock.h"

/* The counts of those who wait are only advice, so they may wrap. */
#define OSC_RDMA_WAITING_READER OSC_RDMA_WAITER
#define OSC_RDMA_WAITING_WRITER (OSC_RDMA_WAITER << 11)
#define OSC_RDMA_WAITING_READERS (OSC_RDMA_WAITING_WRITER - OSC_RDMA_WAITING_READER)

/* How a writer has passed. */
typedef enum {
    OSC_RDMA_UNCOUNTED, /* or not at all */
    OSC_RDMA_LEASED,
    OSC_RDMA_COUNTED,
} osc_rdma_entry_t;

typedef struct {
    const uint64_t *word; /* for writers that only read it; else NULL */
    osc_rdma_context_t *context;
    uint64_t shares[OSC_RDMA_EXCLUSIVE + 1]; /* ours in a rank's lock word, by mode */
    bool in_use;                             /* false under on_demand */
    bool leases_ended;
    osc_rdma_lease_t lease;
    osc_rdma_backoff_t reader_backoff, writer_backoff;
} osc_rdma_gate_t;

void osc_rdma_gate_init(osc_rdma_gate_t *gate, osc_rdma_context_t *context);

/* Where `word` is set, for a writer that has just taken its target's lock. */
OSC_RDMA_INLINE bool osc_rdma_gate_is_clear(const osc_rdma_gate_t *gate)
{
    return 0
           == (__atomic_load_n(gate->word, __ATOMIC_SEQ_CST)
               & (OSC_RDMA_READERS | OSC_RDMA_WAITING_READERS));
}

/* Takes a peer's exclusive lock and passes the gate. One who already holds another `insists`: those
 * who wait are waiting for it. */
osc_rdma_entry_t osc_rdma_gate_lock(osc_rdma_gate_t *gate, osc_rdma_peer_t *peer, bool insists);

/* Passes ahead of a lock that is deferred, if that needs no waiting for anyone. */
bool osc_rdma_gate_try_ahead(osc_rdma_gate_t *gate, osc_rdma_entry_t *entry);

/* Never waits. */
void osc_rdma_gate_leave(osc_rdma_gate_t *gate, osc_rdma_entry_t entry);

/* A shared lock on every rank. */
void osc_rdma_gate_lock_all(osc_rdma_gate_t *gate);
void osc_rdma_gate_unlock_all(osc_rdma_gate_t *gate);

#endif
