/* SPDX-License-Identifier: BSD-3-Clause */
/* How an operation reaches one peer. The caller has checked its epoch, its types and its range. */
#ifndef OSC_RDMA_PATH_PATH_H
#define OSC_RDMA_PATH_PATH_H

#include "datatype/reduce.h"
#include "path/regions.h"

typedef struct osc_rdma_domain osc_rdma_domain_t;
typedef struct osc_rdma_peer osc_rdma_peer_t;
typedef struct osc_rdma_control osc_rdma_control_t;
typedef struct osc_rdma_memory osc_rdma_memory_t;

/* Counts the parts of an operation that still use the caller's buffers. */
typedef struct osc_rdma_completion {
    int64_t pending;
    void (*done)(struct osc_rdma_completion *completion); /* NULL if the owner polls `pending` */
} osc_rdma_completion_t;

OSC_RDMA_INLINE void osc_rdma_completion_hold(osc_rdma_completion_t *completion)
{
    if (NULL != completion) {
        osc_rdma_thread_add(&completion->pending, 1);
    }
}

OSC_RDMA_INLINE void osc_rdma_completion_release(osc_rdma_completion_t *completion)
{
    if (NULL != completion) {
        /* Read first: an owner that polls may be gone as soon as the count is zero. */
        void (*done)(osc_rdma_completion_t *) = completion->done;
        if (0 == osc_rdma_thread_add(&completion->pending, -1) && NULL != done) {
            done(completion);
        }
    }
}

/* One operation on `bytes` > 0 bytes. */
typedef struct {
    osc_rdma_buffer_t target; /* its address is an offset in the peer's window */
    osc_rdma_buffer_t origin; /* read by a put, and by an update other than MPI_NO_OP */
    osc_rdma_buffer_t result; /* written if `fetches` */
    size_t bytes;
    bool fetches;
    osc_rdma_reduction_t reduction;    /* of an update */
    osc_rdma_completion_t *completion; /* of a request, or NULL */
} osc_rdma_access_t;

/* One block on every side, with no result if that is NULL. Member by member, since compilers zero a
 * whole struct of this size with a string instruction, which takes as long as a small put. */
OSC_RDMA_INLINE void osc_rdma_access_of_block(osc_rdma_access_t *access, uint64_t offset,
                                              const void *origin, void *result, size_t bytes)
{
    access->target.address = offset;
    access->origin.address = (uintptr_t) origin;
    access->result.address = (uintptr_t) result;
    access->target.type = access->origin.type = access->result.type = NULL;
    access->target.count = access->origin.count = access->result.count = 0;
    access->bytes = bytes;
    access->fetches = NULL != result;
    access->reduction = (osc_rdma_reduction_t){0};
    access->completion = NULL;
}

typedef enum { OSC_RDMA_UNLOCKED, OSC_RDMA_SHARED, OSC_RDMA_EXCLUSIVE } osc_rdma_lock_mode_t;

/* A barrier of up to 2^31 ranks has at most this many rounds. */
enum { OSC_RDMA_BARRIER_ROUNDS = 31 };

typedef enum {
    OSC_RDMA_SIGNAL_POST,
    OSC_RDMA_SIGNAL_COMPLETE, /* takes effect after all earlier operations */
    OSC_RDMA_SIGNAL_BARRIER,  /* plus the round */
    OSC_RDMA_SIGNALS = OSC_RDMA_SIGNAL_BARRIER + OSC_RDMA_BARRIER_ROUNDS,
} osc_rdma_signal_t;

typedef enum { OSC_RDMA_LOCALLY, OSC_RDMA_REMOTELY } osc_rdma_flush_t;

typedef struct {
    /* These may wait for room, but not for completion. */
    int (*put)(osc_rdma_peer_t *peer, const osc_rdma_access_t *access);
    int (*get)(osc_rdma_peer_t *peer, const osc_rdma_access_t *access);
    int (*update)(osc_rdma_peer_t *peer, const osc_rdma_access_t *access);

    /* These two are ordered with the operations, and certain only after the next flush. An unlock
     * or a signal may also need osc_rdma_wait_for_background(). */
    void (*lock)(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode);
    void (*unlock)(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode);

    void (*notify)(osc_rdma_peer_t *peer, unsigned signal);

    /* An operation that fails after its call has returned is recorded in the domain. */
    void (*flush)(osc_rdma_peer_t *peer, osc_rdma_flush_t reach);

    /* Reads the peer's log of attached regions from `position` on. */
    int (*read_regions)(osc_rdma_peer_t *peer, uint64_t position, osc_rdma_region_page_t *page);
} osc_rdma_path_t;

/* How long a reader stands back for waiting writers: see lock.c. */
typedef struct {
    uint64_t patience;
    uint64_t passing_until;
} osc_rdma_courtesy_t;

/* The layer above keeps this here, to find it with the peer. The paths only read `alone`. */
typedef struct {
    bool open;  /* an access epoch includes this peer in particular */
    bool alone; /* no other process or thread can be accessing it */
    bool unchecked;
    bool nested;
    bool post_parity; /* of its posts that our starts have used */
    uint8_t mode;     /* an osc_rdma_lock_mode_t */
    osc_rdma_peer_t *next;
} osc_rdma_peer_epoch_t;

struct osc_rdma_peer {
    /* Offsets in [low, low + span) are inside the window while *generation == checked_at. */
    uint64_t low;
    uint64_t span;
    const uint64_t *generation;
    uint64_t checked_at;
    int64_t disp_unit;

    const osc_rdma_path_t *path;
    uint64_t data_base;
    osc_rdma_control_t *control; /* NULL unless CPU atomics serve its control block */
    bool direct_data;            /* put and get are plain copies at data_base */
    bool direct_updates;         /* and an update is a plain reduction under the lock */
    osc_rdma_peer_epoch_t epoch;

    osc_rdma_domain_t *domain;
    int rank;
    int id;   /* of the window, in its process */
    int slot; /* its bit among the posts of a control block, or -1 if it posts by message */
    uint64_t size;
    char *mapped;        /* its window in our address space, whether or not the path uses that */
    bool posted_parity;  /* of our posts to it */
    bool message_parity; /* of its posts by message */
    osc_rdma_courtesy_t courtesy;

    const osc_rdma_memory_t *data;    /* for put and get */
    const osc_rdma_memory_t *updates; /* for accumulates and atomics */
    uint64_t update_base;

    osc_rdma_regions_t *regions; /* of a dynamic window */
    osc_rdma_regions_t region_cache;
    uint64_t stale_reports;

    struct osc_rdma_neighbour *neighbour; /* on the copy path */
    struct osc_rdma_mailbox *mailbox;
    struct osc_rdma_link *link; /* on the message path */

    struct {
        struct mca_btl_base_endpoint_t *endpoint;
        const void *data_handle;
        const void *control_handle;
        uint64_t control_address;
        size_t in_flight;
        uint64_t written, flushed;
        uint64_t put_end;                   /* where the last small put ended */
        uint64_t atomics_low, atomics_high; /* what unfinished lock-free atomics may touch */
    } rdma;
};

#endif
