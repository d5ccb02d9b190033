/* SPDX-License-Identifier: BSD-3-Clause */
/* A window's peers, each made on first contact. */
#ifndef OSC_RDMA_COMMON_PEER_H
#define OSC_RDMA_COMMON_PEER_H

#include "common/context.h"

/* How long a contender stands back for those who wait: see protocol/backoff.h. */
typedef struct {
    uint64_t timeout;
    uint64_t passing_until;
} osc_rdma_backoff_t;

/* The MPI layer keeps this here, to find it with the peer. Transports only read `alone`. */
typedef struct {
    bool open;  /* an access epoch includes this peer in particular */
    bool alone; /* no other process can be accessing it */
    bool unchecked;
    bool post_parity; /* of its posts that our starts have used */
    uint8_t mode;     /* an osc_rdma_lock_mode_t */
    uint8_t entry;    /* an osc_rdma_entry_t, of an exclusive lock */
    int nested;       /* further locks that rely on the one that is held */
    uintptr_t locker; /* the thread that took it */
    osc_rdma_peer_t *next;
} osc_rdma_peer_epoch_t;

struct osc_rdma_peer {
    /* Offsets in [low, low + span) are inside the window while *generation == checked_at. */
    uint64_t low;
    uint64_t span;
    const uint64_t *generation;
    uint64_t checked_at;
    int64_t disp_unit;

    osc_rdma_endpoint_t *endpoint;
    uint64_t mapped_base;        /* where offset 0 is in our address space, if `mapped` */
    osc_rdma_control_t *control; /* NULL unless CPU atomics serve its control block */
    bool direct_data;            /* a put or get in that range is a plain copy */
    bool direct_accumulate;      /* and an accumulate a plain reduction under the lock */
    bool needs_no_flush;
    bool locks_in_place; /* its lock is a word that we take with our own atomics */
    bool mapped;         /* we may load from and store to its window, whatever its endpoint does */
    osc_rdma_peer_epoch_t epoch;

    osc_rdma_context_t *context;
    int rank;
    int slot; /* its bit among the posts of a control block, or -1 if it has none */
    uint64_t id;
    uint64_t size;
    bool posted_parity;  /* of our posts to it by atomics */
    bool message_parity; /* of its posts by message */
    osc_rdma_backoff_t backoff;

    struct osc_rdma_regions *regions; /* of a dynamic window: our own, or a cache of the peer's */
    uint64_t stale_reports;           /* accesses that it has refused */
};

enum { OSC_RDMA_PEER_PAGE = 256 };

/* NULL if there has been no contact yet. */
OSC_RDMA_INLINE osc_rdma_peer_t *osc_rdma_peer_known(const osc_rdma_context_t *context, int rank)
{
    osc_rdma_peer_t **page
        = OSC_RDMA_LOAD(&context->peer_pages[(unsigned) rank / OSC_RDMA_PEER_PAGE]);
    return OPAL_LIKELY(NULL != page) ? OSC_RDMA_LOAD(&page[(unsigned) rank % OSC_RDMA_PEER_PAGE])
                                     : NULL;
}

/* Needs nothing from the peer. NULL if memory has run out. */
OSC_RDMA_INLINE osc_rdma_peer_t *osc_rdma_peer(osc_rdma_context_t *context, int rank)
{
    assert(rank >= 0 && rank < context->size);
    osc_rdma_peer_t *peer = osc_rdma_peer_known(context, rank);
    return OPAL_LIKELY(NULL != peer) ? peer : context->make_peer(context, rank);
}

/* Enters a new peer in the table. Threads and callbacks may race to; this returns the winner's, or
 * NULL if memory has run out. */
osc_rdma_peer_t *osc_rdma_peer_enter(osc_rdma_peer_t *peer);

/* The known peer after `peer` in rank order, or the first after NULL. */
osc_rdma_peer_t *osc_rdma_peer_after(const osc_rdma_context_t *context,
                                     const osc_rdma_peer_t *peer);

bool osc_rdma_peers_init(osc_rdma_context_t *context);
void osc_rdma_peers_free(osc_rdma_context_t *context, void (*free_peer)(osc_rdma_peer_t *));

/* Keeps an error for the next call that completes operations. */
void osc_rdma_peer_fail_late(osc_rdma_peer_t *peer, int error);

OSC_RDMA_INLINE void osc_rdma_peer_flush(const osc_rdma_peer_t *peer, osc_rdma_scope_t scope)
{
    peer->endpoint->ops->flush(peer->endpoint, scope);
}

#endif
