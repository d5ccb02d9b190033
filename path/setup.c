/* SPDX-License-Identifier: BSD-3-Clause */
/* The collective steps that open and close a domain. */
#include "path/setup.h"

#include <stdio.h>

#include "compat/accelerator.h"
#include "path/burst.h"
#include "path/coalesce.h"
#include "path/dynamic.h"
#include "path/mailbox/mailbox.h"
#include "path/message/message.h"
#include "path/nic.h"
#include "path/peer.h"
#include "path/wait.h"

enum { OFFERS_ON_STACK = 64 };

static void survey_node(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    for (int rank = domain->size - 1; rank >= 0; rank--) {
        if (osc_rdma_host_is_local(domain->group, rank)) {
            setup->mine.leader = rank;
            domain->member_count++;
        }
    }
}

static unsigned first_abilities(const osc_rdma_setup_t *setup)
{
    const osc_rdma_domain_t *domain = setup->domain;
    unsigned abilities = osc_rdma_settings.paths | OSC_RDMA_CAN_SHARE | OSC_RDMA_CAN_SHARE_NAMELESS
                         | OSC_RDMA_CAN_GO_ON;
    if (0 != (abilities & OSC_RDMA_PATH_MESSAGE)) {
        abilities |= OSC_RDMA_CAN_MAILBOX;
    }
    if (domain->member_count == domain->size) {
        abilities |= OSC_RDMA_ON_ONE_NODE;
    }
    if (0 == domain->bytes || !osc_rdma_accelerator_owns(setup->request->base)) {
        abilities |= OSC_RDMA_IN_HOST_MEMORY;
    }
    return abilities;
}

/* So that what this rank goes on to lack does not read as the first cause. */
static void note_others_loss(osc_rdma_setup_t *setup)
{
    const bool knew_cause = setup->knows_cause;
    (void) osc_rdma_setup_lose(setup, 0, "another rank ruled out a path");
    setup->knows_cause = knew_cause;
}

/* True if no rank has lost anything. Otherwise all go without what any has lost. */
static bool agree(osc_rdma_setup_t *setup)
{
    uint64_t lost = setup->lost;
    if (OMPI_SUCCESS != osc_rdma_host_allreduce(&lost, 1, MPI_BOR, setup->request->comm)) {
        lost = OSC_RDMA_CAN_GO_ON;
    }
    if (0 != (lost & ~(setup->lost | OSC_RDMA_CAN_GO_ON))) {
        note_others_loss(setup);
    }
    setup->abilities &= ~(unsigned) lost;
    setup->lost = 0;
    return 0 == lost;
}

static bool allgather(osc_rdma_setup_t *setup, const void *mine, void *all, size_t bytes)
{
    return OMPI_SUCCESS == osc_rdma_host_allgather(mine, all, bytes, setup->request->comm)
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "a collective failed");
}

/* True if all ranks have planned from the same abilities. */
static bool exchange_offers(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    setup->mine.abilities = (uint16_t) setup->abilities;
    if (!allgather(setup, &setup->mine, setup->offers, sizeof(osc_rdma_offer_t))) {
        setup->abilities = 0;
        return false;
    }
    bool same_abilities = true;
    bool same_nic = true;
    domain->wishes = setup->mine.wishes;
    for (int rank = 0; rank < domain->size; rank++) {
        const osc_rdma_offer_t *offer = &setup->offers[rank];
        same_abilities = same_abilities && offer->abilities == setup->mine.abilities;
        same_nic = same_nic && offer->nic_signature == setup->mine.nic_signature;
        setup->abilities &= offer->abilities;
        domain->wishes &= offer->wishes;
    }
    if (setup->abilities != setup->mine.abilities) {
        note_others_loss(setup);
    }
    if (same_abilities && !same_nic) {
        (void) osc_rdma_setup_lose(setup, 0, "the ranks have different BTLs for RDMA");
        setup->abilities &= ~(unsigned) OSC_RDMA_PATH_RDMA;
    }
    return same_abilities && same_nic && 0 != (setup->abilities & OSC_RDMA_CAN_GO_ON);
}

/* Addresses and handles exist only now, so the NIC regime needs a second exchange. */
static bool exchange_handles(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    struct {
        osc_rdma_card_t card;
        char handles[2 * MCA_BTL_REG_HANDLE_MAX_SIZE];
    } mine = {.card = setup->mine.card};
    mine.card.base = (uintptr_t) domain->base;
    mine.card.control = (uintptr_t) domain->control;
    osc_rdma_nic_export(domain->nic, domain->data_registration, mine.handles);
    osc_rdma_nic_export(domain->nic, domain->control_registration,
                        mine.handles + domain->nic->handle_bytes);
    return allgather(setup, &mine, domain->own_cards, domain->card_bytes);
}

static bool allocate_cards(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    domain->cards = domain->own_cards = malloc((size_t) domain->size * domain->card_bytes);
    return (NULL != domain->cards && OMPI_SUCCESS == osc_rdma_peers_init(domain))
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
}

static void share_cards(osc_rdma_domain_t *domain)
{
    if (0 == domain->member_index) {
        memcpy(domain->segment.base, domain->own_cards, (size_t) domain->size * domain->card_bytes);
    }
}

static void grant_wishes(const osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    /* No atomic instruction reaches memory on the copy path, so its node keeps the lock. Only a
     * target's own node updates its memory in the CPU regime, so nodes need not agree. */
    domain->lock_free
        = 0 != (domain->wishes & OSC_RDMA_SINGLE_INTRINSIC) && !domain->control_in_arena;
    /* A lock must not wait on a leader that computes. */
    domain->two_level = 0 != (domain->wishes & OSC_RDMA_TWO_LEVEL) && !domain->uses_messages;
}

/* Too late to fail together: a neighbour's control block is filled in only by now. */
static void contact_first_peers(osc_rdma_domain_t *domain)
{
    domain->self = osc_rdma_peer(domain, domain->rank);
    if (NULL == domain->self || (domain->two_level && NULL == osc_rdma_peer(domain, 0))) {
        osc_rdma_abort("out of memory");
    }
}

static bool attempt(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    while (0 != (setup->abilities & OSC_RDMA_CAN_GO_ON) && !osc_rdma_setup_plan(setup)) {
        osc_rdma_setup_undo(domain);
        setup->abilities &= ~setup->lost;
        setup->lost = 0;
    }
    if (!exchange_offers(setup)) {
        return false;
    }

    const bool going_well = osc_rdma_setup_memory(setup) && allocate_cards(setup);
    if (NULL != domain->nic) {
        if (!agree(setup) || !exchange_handles(setup)) {
            setup->abilities &= ~setup->lost;
            return false;
        }
    } else if (going_well) {
        for (int rank = 0; rank < domain->size; rank++) {
            ((osc_rdma_card_t *) domain->own_cards)[rank] = setup->offers[rank].card;
        }
    }
    if (going_well && setup->cards_in_segment) {
        share_cards(domain);
    }
    const bool may_share_cards = domain->size >= OSC_RDMA_SHARED_CARDS_FROM;
    return (NULL != domain->nic && !may_share_cards) || agree(setup);
}

static void start_serving(const osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    osc_rdma_segment_close(&domain->segment);
    if (setup->cards_in_segment) {
        free(domain->own_cards);
        domain->own_cards = NULL;
        domain->cards = domain->segment.base;
    }
    grant_wishes(setup);
    contact_first_peers(domain);
    if (domain->uses_mailbox) {
        osc_rdma_mailbox_start();
    }
    if (domain->uses_messages) {
        osc_rdma_message_start();
    }
    OSC_RDMA_STORE(&domain->ready, true);
}

static bool negotiate(osc_rdma_setup_t *setup)
{
    osc_rdma_offer_t on_stack[OFFERS_ON_STACK];
    osc_rdma_offer_t *on_heap = NULL;
    bool made = false;
    setup->offers = on_stack;
    if (setup->domain->size > OFFERS_ON_STACK) {
        setup->offers = on_heap = malloc((size_t) setup->domain->size * sizeof(osc_rdma_offer_t));
        if (NULL == on_heap) {
            (void) osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
        }
    }
    if (setup->offers == on_stack || agree(setup)) {
        setup->abilities &= ~setup->lost;
        do {
            osc_rdma_setup_undo(setup->domain);
            setup->lost = 0;
            made = attempt(setup);
        } while (!made && 0 != (setup->abilities & OSC_RDMA_CAN_GO_ON));
    }
    setup->offers = NULL;
    free(on_heap);
    return made;
}

int osc_rdma_domain_open(osc_rdma_domain_t *domain, const osc_rdma_domain_request_t *request)
{
    domain->group = request->comm->c_local_group;
    domain->rank = ompi_comm_rank(request->comm);
    domain->size = ompi_comm_size(request->comm);
    domain->dynamic = MPI_WIN_FLAVOR_DYNAMIC == request->flavor;
    domain->bytes = request->bytes;
    OBJ_CONSTRUCT(&domain->transfers, opal_list_t);
    OBJ_CONSTRUCT(&domain->busy_links, opal_list_t);

    osc_rdma_setup_t setup = {.domain = domain, .request = request};
    survey_node(&setup);
    setup.abilities = first_abilities(&setup);
    if (OMPI_SUCCESS != osc_rdma_domain_register(domain) || request->out_of_memory) {
        (void) osc_rdma_setup_lose(&setup, OSC_RDMA_CAN_GO_ON, "out of memory");
    }
    setup.mine.card = (osc_rdma_card_t){
        .size = request->bytes, .disp_unit = request->disp_unit, .id = domain->id};
    setup.mine.alignment = request->alignment;
    setup.mine.wishes = (uint16_t) request->wishes;

    if (negotiate(&setup)) {
        start_serving(&setup);
        return OMPI_SUCCESS;
    }
    if (setup.knows_cause
        && !osc_rdma_help("no-window", domain->rank, opal_process_info.nodename, domain->reason)) {
        (void) fprintf(stderr, "osc/rdma cannot create a window on rank %d: %s\n", domain->rank,
                       domain->reason);
    }
    /* Under a fatal error handler the first rank to return ends the job. */
    (void) agree(&setup);
    osc_rdma_domain_unregister(domain);
    osc_rdma_setup_undo(domain);
    return MPI_WIN_FLAVOR_SHARED == request->flavor ? OMPI_ERR_RMA_SHARED : OMPI_ERR_WIN;
}

void osc_rdma_domain_close(osc_rdma_domain_t *domain)
{
    if (!osc_rdma_host_is_finalizing()) {
        osc_rdma_domain_flush(domain, OSC_RDMA_REMOTELY);
        osc_rdma_wait_for_background(domain);
        if (OMPI_SUCCESS != osc_rdma_domain_barrier(domain, false)) {
            osc_rdma_abort("out of memory");
        }
    }
    osc_rdma_domain_unregister(domain);
    if (NULL != domain->nic && osc_rdma_host_is_finalizing()) {
        osc_rdma_burst_abandon();
        osc_rdma_coalesce_abandon(domain);
        osc_rdma_transfers_abandon(domain);
    }
    if (domain->uses_mailbox) {
        osc_rdma_mailbox_stop(domain);
    }
    if (domain->uses_messages) {
        osc_rdma_message_stop();
    }
    osc_rdma_dynamic_free(domain);
    osc_rdma_setup_undo(domain);
    OBJ_DESTRUCT(&domain->transfers);
    OBJ_DESTRUCT(&domain->busy_links);
}
