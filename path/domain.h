/* SPDX-License-Identifier: BSD-3-Clause */
/* A window as the paths know it: its ranks, their memory, and the route to each. */
#ifndef OSC_RDMA_PATH_DOMAIN_H
#define OSC_RDMA_PATH_DOMAIN_H

#include "opal/class/opal_list.h"
#include "path/path.h"
#include "path/segment.h"

typedef enum {
    OSC_RDMA_ROUTE_NONE, /* there is no such peer */
    OSC_RDMA_ROUTE_DIRECT,
    OSC_RDMA_ROUTE_COPY,
    OSC_RDMA_ROUTE_MAILBOX,
    OSC_RDMA_ROUTE_RDMA,
    OSC_RDMA_ROUTE_DIRECT_RDMA, /* data by loads and stores, atomics by the NIC */
    OSC_RDMA_ROUTE_MESSAGE,
} osc_rdma_route_t;

typedef enum {
    OSC_RDMA_SELF,
    OSC_RDMA_NODE,
    OSC_RDMA_REMOTE,
    OSC_RDMA_DISTANCES
} osc_rdma_distance_t;

/* A window has one of these only if every rank asks for it. */
typedef enum {
    OSC_RDMA_SINGLE_INTRINSIC = 1 << 0,
    OSC_RDMA_SAME_OP = 1 << 1,
    OSC_RDMA_TWO_LEVEL = 1 << 2,
    OSC_RDMA_NONCONTIGUOUS = 1 << 3,
    OSC_RDMA_NO_REPORT = 1 << 4,
} osc_rdma_wish_t;

/* A rank on this node. */
typedef struct {
    int rank;
    char *base; /* NULL unless it is in the node's segment */
    osc_rdma_control_t *control;
    struct osc_rdma_neighbour *neighbour;
} osc_rdma_member_t;

/* What a first contact needs. In the NIC regime the data and control handles follow it. */
typedef struct {
    uint64_t size;
    uint64_t base;
    uint64_t control;
    int32_t disp_unit;
    int32_t id;
} osc_rdma_card_t;

typedef struct {
    int64_t put_retries, get_retries;
    int64_t native_atomics, looped_atomics, locked_updates; /* only while `counting` */
} osc_rdma_path_counters_t;

enum { OSC_RDMA_PEER_PAGE = 256, OSC_RDMA_REASON_BYTES = 200 };

struct osc_rdma_domain {
    osc_rdma_peer_t ***peer_pages; /* both levels are filled on first contact */
    osc_rdma_peer_t *self;
    osc_rdma_control_t *control;
    int rank, size;
    int id;
    ompi_group_t *group;
    const char *name;

    bool ready; /* to serve others */
    bool dynamic;
    bool lock_free; /* aligned elements of 4 and 8 bytes are updated with no lock */
    bool ordered;
    bool two_level;
    bool uses_mailbox, uses_messages;
    bool counting;
    unsigned wishes; /* those granted */
    osc_rdma_route_t routes[OSC_RDMA_DISTANCES];
    char reason[OSC_RDMA_REASON_BYTES]; /* why this rank could not have a better route */

    char *base;
    size_t bytes;
    void *own_memory, *own_control; /* from malloc, if not shared */
    bool control_in_arena;
    osc_rdma_segment_t segment;
    osc_rdma_member_t *members; /* in rank order */
    int member_count, member_index;
    char *cards, *own_cards;
    size_t card_bytes;

    struct osc_rdma_nic *nic; /* NULL in the CPU regime */
    mca_btl_base_registration_handle_t *data_registration, *control_registration;
    opal_list_t transfers; /* in flight, oldest first */
    uint64_t tickets, written, flushed;
    bool updated_since_flush;
    osc_rdma_completion_t background; /* releases and signals, which no flush waits for */

    opal_list_t busy_links;
    osc_rdma_regions_t attached;
    osc_rdma_region_log_t log;

    osc_rdma_courtesy_t courtesy;
    uint64_t barriers;
    int late_error, late_rank;
    osc_rdma_path_counters_t counters;
};

typedef struct {
    ompi_communicator_t *comm;
    int flavor;
    void *base; /* of MPI_Win_create */
    size_t bytes;
    int disp_unit;
    size_t alignment; /* a power of two */
    unsigned wishes;
    bool out_of_memory; /* the caller takes part only so that all ranks fail */
} osc_rdma_domain_request_t;

/* Collective, and fails on all ranks or on none. The domain is zeroed but for `name`. */
int osc_rdma_domain_open(osc_rdma_domain_t *domain, const osc_rdma_domain_request_t *request);

/* Collective, unless MPI is finalizing. No lock is held. */
void osc_rdma_domain_close(osc_rdma_domain_t *domain);

/* Costs in proportion to the peers with unfinished operations. */
void osc_rdma_domain_flush(osc_rdma_domain_t *domain, osc_rdma_flush_t reach);

/* Runs over the paths, so that a window needs no communicator of its own. */
int osc_rdma_domain_barrier(osc_rdma_domain_t *domain, bool may_sleep);

/* The process's domains by id, as messages name them. */
int osc_rdma_domain_register(osc_rdma_domain_t *domain);
void osc_rdma_domain_unregister(osc_rdma_domain_t *domain);
osc_rdma_domain_t *osc_rdma_domain_find(uint32_t id);
bool osc_rdma_domain_exists(const osc_rdma_domain_t *domain);

void osc_rdma_paths_init(void);
void osc_rdma_paths_finalize(void);

/* Keeps an error for the next call that completes operations. */
void osc_rdma_domain_fail_late(osc_rdma_peer_t *peer, int error);

const char *osc_rdma_route_name(osc_rdma_route_t route);

/* The name of the BTL of the NIC regime, or NULL. */
const char *osc_rdma_domain_btl(const osc_rdma_domain_t *domain);

OSC_RDMA_INLINE const osc_rdma_card_t *osc_rdma_card(const osc_rdma_domain_t *domain, int rank)
{
    return (const osc_rdma_card_t *) (domain->cards + (size_t) rank * domain->card_bytes);
}

OSC_RDMA_INLINE void osc_rdma_count(const osc_rdma_domain_t *domain, int64_t *counter, int64_t by)
{
    if (OPAL_UNLIKELY(domain->counting)) {
        osc_rdma_thread_add(counter, by);
    }
}

#endif
