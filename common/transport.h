/* SPDX-License-Identifier: BSD-3-Clause */
/* The interface of every transport. A transport has an iface for each window that it serves, and
 * an endpoint for each peer. Both begin with the struct of that name here, and the rest is its
 * own. */
#ifndef OSC_RDMA_COMMON_TRANSPORT_H
#define OSC_RDMA_COMMON_TRANSPORT_H

#include "common/access.h"

typedef struct osc_rdma_context osc_rdma_context_t;
typedef struct osc_rdma_peer osc_rdma_peer_t;
typedef struct osc_rdma_transport osc_rdma_transport_t;
typedef struct osc_rdma_iface osc_rdma_iface_t;
typedef struct osc_rdma_endpoint osc_rdma_endpoint_t;

typedef enum { OSC_RDMA_UNLOCKED, OSC_RDMA_SHARED, OSC_RDMA_EXCLUSIVE } osc_rdma_lock_mode_t;

typedef enum {
    OSC_RDMA_SIGNAL_POST,
    OSC_RDMA_SIGNAL_COMPLETE, /* takes effect after all earlier operations */
} osc_rdma_signal_t;

/* What a flush waits for. */
typedef enum {
    OSC_RDMA_LOCAL,    /* our buffers are free, and the results are in them */
    OSC_RDMA_DEPARTED, /* nothing needs another call of ours in order to arrive */
    OSC_RDMA_SENT,     /* both of those */
    OSC_RDMA_REMOTE,   /* and it has arrived */
} osc_rdma_scope_t;

typedef enum {
    OSC_RDMA_CONTROL_ADD,
    OSC_RDMA_CONTROL_COMPARE_SWAP,
    OSC_RDMA_CONTROL_READ,  /* never writes, so the word's owner may store to it */
    OSC_RDMA_CONTROL_WRITE, /* for a word with one writer, who knows that it is `expected` */
} osc_rdma_control_kind_t;

/* An operation on a word of a peer's control block. It is ordered with nothing. */
typedef struct {
    osc_rdma_control_kind_t kind;
    size_t word; /* its offset */
    uint64_t value, expected;
    uint64_t *result; /* for its former value, or NULL */
    osc_rdma_completion_t *completion;
    bool is_optional; /* if the network does not accept it at once, it ends undone */
} osc_rdma_control_op_t;

/* What becomes of a deferred exclusive lock that its target cannot grant at once. */
typedef struct {
    void (*denied)(osc_rdma_peer_t *peer); /* comes first, from progress: never waits */
    void (*retake)(osc_rdma_peer_t *peer); /* comes from the next wait: takes it by `lock` */
} osc_rdma_deferral_t;

typedef struct {
    /* These may wait for room. One that fails after it has returned tells the context. */
    int (*put)(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access);
    int (*get)(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access);
    int (*accumulate)(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access);

    /* Waits for the operations so far, but not for those that other threads add meanwhile. */
    void (*flush)(osc_rdma_endpoint_t *endpoint, osc_rdma_scope_t scope);

    /* The lock is held on return. The unlock follows the operations, and may need a flush. */
    void (*lock)(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode);
    void (*unlock)(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode);

    /* Optional. The lock travels with the first operations; it is held once they are flushed, or
     * `await_lock` returns. */
    void (*defer_lock)(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode,
                       const osc_rdma_deferral_t *deferral);
    void (*await_lock)(osc_rdma_endpoint_t *endpoint);

    void (*notify)(osc_rdma_endpoint_t *endpoint, osc_rdma_signal_t signal);

    /* Starts the operation. Only for a peer whose control block is not mapped here. */
    void (*control)(osc_rdma_endpoint_t *endpoint, const osc_rdma_control_op_t *op);

    /* Of a dynamic window. The first clears the peer's region cache of what is known to be
     * detached. The second is optional, and asks the peer about an address that the cache lacks:
     * it answers OMPI_ERR_RMA_RANGE if that is not attached. */
    int (*sync_regions)(osc_rdma_endpoint_t *endpoint);
    int (*find_region)(osc_rdma_endpoint_t *endpoint, uint64_t address, osc_rdma_extent_t *region);

    void (*disconnect)(osc_rdma_endpoint_t *endpoint);

    /* Under leniency the request of a put completes only once the data has arrived. */
    bool requests_await_arrival;
} osc_rdma_endpoint_ops_t;

struct osc_rdma_endpoint {
    const osc_rdma_endpoint_ops_t *ops;
    osc_rdma_peer_t *peer;
};

typedef enum {
    OSC_RDMA_SELF,
    OSC_RDMA_NODE,
    OSC_RDMA_OTHER_NODES,
    OSC_RDMA_DISTANCES
} osc_rdma_distance_t;

/* Where a peer's memory is. */
typedef struct {
    int rank; /* or -1, to ask about that distance in general */
    osc_rdma_distance_t distance;
    bool mapped;
} osc_rdma_place_t;

/* What an iface can do for a peer. Atomics include accumulates, locks and signals. */
enum { OSC_RDMA_DATA = 1 << 0, OSC_RDMA_ATOMICS = 1 << 1 };

/* Why something could not be had. */
typedef struct {
    char text[200];
} osc_rdma_reason_t;

/* Sets the reason. Returns false, for the caller to pass on. */
OSC_RDMA_PRINTF(2, 3) bool osc_rdma_because(osc_rdma_reason_t *reason, const char *format, ...);

struct osc_rdma_iface {
    const osc_rdma_transport_t *transport;
    osc_rdma_context_t *context;
    unsigned distances; /* one bit for each at which it is needed */
    const char *route;  /* its name in osc_rdma_routes, if not the transport's */
    const char *why;    /* for the report: what makes it the choice */
    const char *device; /* what it runs over, such as "btl/ofi", or NULL */

    /* Whether other ranks, or our own waits, depend on turns of Open MPI's progress engine. */
    bool serves_from_progress, waits_on_progress;

    /* Optional. Its own share of that, which is quicker than all of it. Never waits. */
    void (*poll)(osc_rdma_iface_t *iface);

    /* No atomic instruction reaches the memory that it serves. */
    bool needs_accumulate_lock;

    /* What local peers find in osc_rdma_local_peer_t. Only one iface of a window may have one. */
    uint64_t greeting[4];

    /* Of a network transport. `signature` is equal on ranks that can work together. The sizes are
     * this rank's after `prepare`, and a bound on all ranks' from `describe` on. */
    uint64_t signature;
    size_t address_bytes, key_bytes;
};

/* A key, by which a peer reaches registered memory, may be up to this long. */
enum { OSC_RDMA_LARGEST_KEY = 512 };

/* Memory that a network transport has registered. */
typedef struct osc_rdma_registration osc_rdma_registration_t;

/* A window is made in the order of these members. All but `open`, `reach`, `connect` and `close`
 * are optional. */
struct osc_rdma_transport {
    const char *name;   /* in osc_rdma_paths */
    unsigned distances; /* one bit for each that it might reach */
    bool maps_memory;   /* it reaches nothing else, and serves a rank itself even if not allowed */
    bool maps_controls; /* those of the node */
    bool sends;         /* it asks the target's CPU to do the work */
    bool is_network;    /* its atomics are a NIC's, and a window uses at most one such */

    /* Needs nothing from other ranks, and may decline. */
    osc_rdma_iface_t *(*open)(osc_rdma_context_t *context, osc_rdma_reason_t *reason);
    unsigned (*reach)(const osc_rdma_iface_t *iface, osc_rdma_place_t place);

    /* The window has its memory, and the greetings have come. */
    bool (*prepare)(osc_rdma_iface_t *iface, osc_rdma_reason_t *reason);

    /* Writes what peers will find in osc_rdma_peer_address(): `address_bytes` and two keys. */
    void (*describe)(osc_rdma_iface_t *iface, void *address);

    /* Collective. The window is certain to be made. */
    void (*start)(osc_rdma_iface_t *iface, ompi_communicator_t *comm);

    /* Needs nothing from the peer, and may run in a callback. NULL if memory has run out. */
    osc_rdma_endpoint_t *(*connect)(osc_rdma_iface_t *iface, osc_rdma_peer_t *peer);

    /* For the regions of a dynamic window. Writes `key_bytes`. */
    bool (*expose)(osc_rdma_iface_t *iface, osc_rdma_extent_t extent,
                   osc_rdma_registration_t **registration, void *key);
    void (*withdraw)(osc_rdma_iface_t *iface, osc_rdma_registration_t *registration);

    /* A flush of all peers starts on every iface before it waits on any. */
    void (*start_flush)(osc_rdma_iface_t *iface, osc_rdma_scope_t scope);
    void (*flush)(osc_rdma_iface_t *iface, osc_rdma_scope_t scope);

    /* No new work can reach the window. What is left, as at teardown, is dropped. Its endpoints are
     * disconnected between these two. */
    void (*stop)(osc_rdma_iface_t *iface);
    void (*close)(osc_rdma_iface_t *iface);

    /* Frees what the process keeps between windows. */
    void (*finalize)(void);
};

enum { OSC_RDMA_MOST_TRANSPORTS = 6 };

#endif
