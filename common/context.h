/* SPDX-License-Identifier: BSD-3-Clause */
/* A window as the transports know it: its ranks, its memory, and what they have agreed on. */
#ifndef OSC_RDMA_COMMON_CONTEXT_H
#define OSC_RDMA_COMMON_CONTEXT_H

#include "common/transport.h"

typedef struct osc_rdma_control osc_rdma_control_t;

/* A window has one of these only if every rank gives it. */
typedef enum {
    OSC_RDMA_SINGLE_INTRINSIC = 1 << 0,
    OSC_RDMA_SAME_OP = 1 << 1,
    OSC_RDMA_TWO_LEVEL = 1 << 2,
    OSC_RDMA_NONCONTIGUOUS = 1 << 3,
    OSC_RDMA_NO_REPORT = 1 << 4,
    OSC_RDMA_NO_CHECK = 1 << 5,
    OSC_RDMA_NO_TRACE = 1 << 6,
} osc_rdma_hint_t;

/* What every rank knows of every other. The address of a network iface follows it. */
typedef struct {
    uint64_t size;
    int64_t disp_unit;
    uint64_t id; /* of the window, in its process */
} osc_rdma_peer_info_t;

/* A rank on this node. */
typedef struct {
    int rank;
    bool mapped;
    char *base;                  /* of its window here, if mapped */
    osc_rdma_control_t *control; /* or NULL */
    uint64_t greeting[4];
} osc_rdma_local_peer_t;

/* Retries and the copy transport's are always counted, the rest only while `counting`. */
typedef struct {
    int64_t put_retries, get_retries;
    int64_t native_atomics, looped_atomics, locked_accumulates;
    int64_t mailbox_claims, mailbox_takebacks, split_copies;
} osc_rdma_transport_counters_t;

struct osc_rdma_context {
    osc_rdma_peer_t ***peer_pages; /* both levels are filled on first contact */
    osc_rdma_peer_t *self;
    osc_rdma_control_t *control;
    int rank, size;
    uint64_t id; /* no later window of this process has it */
    ompi_group_t *group;
    const char *name;
    osc_rdma_peer_t *(*make_peer)(osc_rdma_context_t *context, int rank);

    bool ready;           /* to serve others */
    bool ends_with_world; /* and not with a session */
    bool dynamic;
    bool lenient;
    bool nic_atomics;     /* the atomicity domain: a NIC does every atomic, or else CPUs do */
    bool controls_mapped; /* CPU atomics reach the control blocks of the node */
    bool any_on_device;   /* some rank made its window over accelerator memory */
    bool on_device;       /* some of our own is accelerator memory */
    bool lock_free;       /* aligned elements of 4 and 8 bytes are always updated by atomics */
    bool counting;
    unsigned hints;
    bool may_map;  /* osc_rdma_paths allows loads and stores on other ranks' memory */
    bool may_send; /* and messages */

    char *base;
    size_t bytes;
    size_t control_bytes;
    osc_rdma_local_peer_t *locals; /* in rank order */
    int local_count, local_index;
    const char *peer_infos;
    size_t peer_info_bytes;

    osc_rdma_iface_t *ifaces[OSC_RDMA_MOST_TRANSPORTS + 1]; /* best first, and then NULL */
    osc_rdma_iface_t *network;                              /* one of them, or NULL */
    osc_rdma_iface_t *polled; /* the one whose `poll` is all that a wait needs, or NULL */
    bool serves_from_progress, waits_on_progress;

    struct osc_rdma_attached *attached; /* of a dynamic window */
    osc_rdma_completion_t background;   /* releases and signals, which no flush waits for */
    int late_error, late_rank;
    osc_rdma_transport_counters_t counters;
};

void osc_rdma_contexts_init(void);
void osc_rdma_contexts_finalize(void);

/* Gives it its id. */
bool osc_rdma_context_register(osc_rdma_context_t *context);
void osc_rdma_context_unregister(osc_rdma_context_t *context);

/* NULL if there is none. The second takes the low half of an id, which a later window may have. */
osc_rdma_context_t *osc_rdma_context_find(uint64_t id);
osc_rdma_context_t *osc_rdma_context_at(uint32_t index);

/* The next one in the order of their ids' low halves, or the first after NULL. Only one that
 * `ends_with_world`, since other threads may be freeing the rest. */
osc_rdma_context_t *osc_rdma_world_context_after(const osc_rdma_context_t *context);

bool osc_rdma_context_exists(const osc_rdma_context_t *context);

/* Costs in proportion to the peers with unfinished operations. */
void osc_rdma_context_flush(osc_rdma_context_t *context, osc_rdma_scope_t scope);

/* The rank's place on this node, or NULL. */
const osc_rdma_local_peer_t *osc_rdma_local_peer(const osc_rdma_context_t *context, int rank);

OSC_RDMA_INLINE const osc_rdma_peer_info_t *osc_rdma_peer_info(const osc_rdma_context_t *context,
                                                               int rank)
{
    assert(rank >= 0 && rank < context->size);
    return (const osc_rdma_peer_info_t *) (context->peer_infos
                                           + (size_t) rank * context->peer_info_bytes);
}

/* All zeros for a rank that has no network iface. */
OSC_RDMA_INLINE const void *osc_rdma_peer_address(const osc_rdma_context_t *context, int rank)
{
    return osc_rdma_peer_info(context, rank) + 1;
}

OSC_RDMA_INLINE void osc_rdma_count(const osc_rdma_context_t *context, int64_t *counter, int64_t by)
{
    if (OPAL_UNLIKELY(OSC_RDMA_PEEK(&context->counting))) {
        osc_rdma_thread_add(counter, by);
    }
}

#endif
