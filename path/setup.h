/* SPDX-License-Identifier: BSD-3-Clause */
/* The state of making a domain, shared by the files that do it.
 *
 * Ranks start from what they are allowed and able to do. Each attempt plans from those abilities;
 * whatever fails anywhere costs every rank an ability, and they all plan again. */
#ifndef OSC_RDMA_PATH_SETUP_H
#define OSC_RDMA_PATH_SETUP_H

#include "path/domain.h"
#include "path/settings.h"

/* These go on from osc_rdma_path_bit_t. */
enum {
    OSC_RDMA_CAN_MAILBOX = 1 << 4,
    OSC_RDMA_CAN_SHARE = 1 << 5,
    OSC_RDMA_CAN_SHARE_NAMELESS = 1 << 6,
    OSC_RDMA_ON_ONE_NODE = 1 << 7,
    OSC_RDMA_IN_HOST_MEMORY = 1 << 8,
    OSC_RDMA_CAN_GO_ON = 1 << 9,
};

/* From this many ranks, a node's ranks share one table of cards. */
enum { OSC_RDMA_SHARED_CARDS_FROM = 32 };

/* What each rank tells all the others. */
typedef struct {
    osc_rdma_card_t card;
    uint64_t alignment;
    uint64_t nic_signature;
    osc_rdma_locator_t segment; /* from a node's leader */
    osc_rdma_locator_t arena;
    int32_t leader; /* the lowest rank on its node */
    uint16_t abilities;
    uint16_t wishes;
} osc_rdma_offer_t;

typedef struct {
    osc_rdma_domain_t *domain;
    const osc_rdma_domain_request_t *request;
    unsigned abilities;
    unsigned lost; /* by this rank, in the current attempt */
    bool data_in_segment, cards_in_segment;
    bool knows_cause; /* of a failure; the other ranks only learn that there was one */
    osc_rdma_offer_t mine;
    osc_rdma_offer_t *offers;
} osc_rdma_setup_t;

/* Gives up abilities, and keeps why. Returns false, for the caller to pass on. */
OSC_RDMA_PRINTF(3, 4)
bool osc_rdma_setup_lose(osc_rdma_setup_t *setup, unsigned abilities, const char *format, ...);

/* Chooses the routes, and gets what the offer must name. */
bool osc_rdma_setup_plan(osc_rdma_setup_t *setup);

/* With all offers in hand: maps, allocates and registers. */
bool osc_rdma_setup_memory(osc_rdma_setup_t *setup);

/* Frees all that these two got. */
void osc_rdma_setup_undo(osc_rdma_domain_t *domain);

#endif
