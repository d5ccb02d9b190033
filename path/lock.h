/* SPDX-License-Identifier: BSD-3-Clause */
/* The reader-writer lock of MPI_Win_lock, and waiting for the mutexes of a control block. */
#ifndef OSC_RDMA_PATH_LOCK_H
#define OSC_RDMA_PATH_LOCK_H

#include "path/control.h"

/* One contender's state from one try to the next. Starts zeroed but for the first three. */
typedef struct {
    osc_rdma_lock_mode_t mode;
    int rank;
    osc_rdma_courtesy_t *courtesy;
    bool tried;
    bool queued; /* counted in the word: a writer as waiting, a reader as next */
    uint64_t since;
    uint64_t seen; /* the word at the last refusal */
} osc_rdma_attempt_t;

/* Never waits, so a callback may use it. A contender that has tried goes on until it succeeds. */
bool osc_rdma_lock_try(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt);

/* These serve any peer whose control block we reach. `rank` is the holder's. On a NIC a release
 * is left in the background. */
void osc_rdma_lock_acquire(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode);
void osc_rdma_lock_release(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode, int rank);

/* Short cuts for a peer whose control block is mapped. */
void osc_rdma_lock_acquire_mapped(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode);
void osc_rdma_lock_release_mapped(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode, int rank);

/* Under two_level: a shared lock on every rank, by one operation on rank 0. */
void osc_rdma_lock_acquire_all(osc_rdma_domain_t *domain);
void osc_rdma_lock_release_all(osc_rdma_domain_t *domain);

/* Reads a lock word: its writer, or -1, and the number of its readers. */
int osc_rdma_lock_writer(uint64_t word);
int osc_rdma_lock_readers(uint64_t word);

void osc_rdma_mutex_wait(osc_rdma_peer_t *peer, size_t word);

OSC_RDMA_INLINE void osc_rdma_mutex_acquire(osc_rdma_peer_t *peer, size_t word)
{
    if (OPAL_UNLIKELY(!osc_rdma_mutex_try(peer, word))) {
        osc_rdma_mutex_wait(peer, word);
    }
}

#endif
