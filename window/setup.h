/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of making a window, shared by the files that do it.
 *
 * Ranks start from what they are allowed and able to do. Each attempt plans from those
 * capabilities; whatever fails anywhere costs every rank a capability, and they all plan again. */
#ifndef OSC_RDMA_WINDOW_SETUP_H
#define OSC_RDMA_WINDOW_SETUP_H

#include "memory/heap.h"
#include "window/window.h"

/* Before these come a bit for each transport, and one for its atomics if it is a network's. */
enum {
    OSC_RDMA_CAN_SHARE = 1 << 2 * OSC_RDMA_MOST_TRANSPORTS,
    OSC_RDMA_CAN_SHARE_NAMELESS = OSC_RDMA_CAN_SHARE << 1,
    OSC_RDMA_CAN_USE_ARENAS = OSC_RDMA_CAN_SHARE << 2,
    OSC_RDMA_CAN_MAP_HEAPS = OSC_RDMA_CAN_SHARE << 3,
    OSC_RDMA_ON_ONE_NODE = OSC_RDMA_CAN_SHARE << 4,
    OSC_RDMA_IN_HOST_MEMORY = OSC_RDMA_CAN_SHARE << 5,
    OSC_RDMA_CAN_GO_ON = OSC_RDMA_CAN_SHARE << 6,
};

OSC_RDMA_INLINE unsigned osc_rdma_can_use(size_t transport)
{
    return 1U << transport;
}

OSC_RDMA_INLINE unsigned osc_rdma_can_use_atomics_of(size_t transport)
{
    return 1U << (OSC_RDMA_MOST_TRANSPORTS + transport);
}

/* What a rank tells all others. Ranks find out whether these are equal, and which bits all have. */
typedef struct {
    uint64_t wire_version;
    uint64_t capabilities;
    uint64_t hints;
    uint64_t signature; /* of the NIC that does the atomics */
    osc_rdma_peer_info_t info;
} osc_rdma_terms_t;

/* What it tells those on its node. The size is fixed, so that other wire versions can read the
 * terms. */
typedef union {
    struct {
        osc_rdma_terms_t terms;
        uint64_t alignment;
        uint64_t greeting[4];
        int64_t leader;             /* the lowest rank on its node */
        osc_rdma_locator_t segment; /* from that one */
        osc_rdma_block_address_t control;
        osc_rdma_heap_address_t heap;
    };
    char bytes[208];
} osc_rdma_proposal_t;

_Static_assert(sizeof(osc_rdma_proposal_t) == sizeof((osc_rdma_proposal_t *) NULL)->bytes,
               "it is fixed");

typedef struct {
    osc_rdma_window_t *window;
    osc_rdma_context_t *context;
    const osc_rdma_window_request_t *request;
    unsigned capabilities;
    unsigned lost;   /* by this rank, in the current attempt */
    unsigned causes; /* that this rank has met itself; the others only learn that there was one */

    bool is_small; /* so every rank hears every proposal */
    bool data_in_segment, table_in_segment;
    osc_rdma_proposal_t mine;
    osc_rdma_proposal_t *proposals; /* by rank if it is small, or else only the node's */
    int *local_ranks;
    bool infos_are_equal;
    size_t segment_bytes;
} osc_rdma_setup_t;

OSC_RDMA_INLINE bool osc_rdma_can(const osc_rdma_setup_t *setup, unsigned capabilities)
{
    return capabilities == (setup->capabilities & capabilities);
}

OSC_RDMA_INLINE const osc_rdma_proposal_t *osc_rdma_local_proposal(const osc_rdma_setup_t *setup,
                                                                   int index)
{
    return &setup->proposals[setup->is_small ? setup->local_ranks[index] : index];
}

/* plan.c. Gives up capabilities, and keeps why. Returns false, for the caller to pass on. */
OSC_RDMA_PRINTF(3, 4)
bool osc_rdma_setup_lose(osc_rdma_setup_t *setup, unsigned capabilities, const char *format, ...);

/* Chooses the atomicity domain and opens the ifaces. */
bool osc_rdma_setup_plan(osc_rdma_setup_t *setup);

/* With the memory in hand: closes those that it makes needless, and prepares the rest. */
bool osc_rdma_setup_prepare(osc_rdma_setup_t *setup);

/* memory.c. The first gets what the proposal must name; the second needs the node's proposals. */
bool osc_rdma_setup_propose_memory(osc_rdma_setup_t *setup);
bool osc_rdma_setup_memory(osc_rdma_setup_t *setup);
void osc_rdma_memory_free(osc_rdma_window_t *window);

/* Whether the node's windows all came from MPI_Alloc_mem, or are otherwise mapped. */
bool osc_rdma_setup_maps_all(const osc_rdma_setup_t *setup);

/* table.c. Gets room for every rank's osc_rdma_peer_info_t and address. The second is collective.
 */
bool osc_rdma_setup_make_table(osc_rdma_setup_t *setup);
void osc_rdma_setup_fill_table(osc_rdma_setup_t *setup);

#endif
