/* SPDX-License-Identifier: BSD-3-Clause */
/* Gets a window its memory, its control block and its view of the node. */
#include "path/setup.h"

#include "path/arena.h"
#include "path/nic.h"
#include "path/peer.h"

/* A node's segment holds the cards, then the control blocks, then the windows. */
typedef struct {
    size_t controls, control_bytes;
    size_t data, total;
    size_t alignment;
} segment_layout_t;

static bool find_members(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    domain->members = calloc((size_t) domain->member_count, sizeof(osc_rdma_member_t));
    if (NULL == domain->members) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
    }
    int found = 0;
    for (int rank = 0; rank < domain->size; rank++) {
        if (setup->offers[rank].leader == setup->mine.leader && found++ < domain->member_count) {
            domain->members[found - 1].rank = rank;
            if (rank == domain->rank) {
                domain->member_index = found - 1;
            }
        }
    }
    return found == domain->member_count
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON,
                                  "the ranks disagree on which of them share a node");
}

/* Leaves each member's offset in its `base`. False if the sizes overflow. */
static bool lay_out(const osc_rdma_setup_t *setup, segment_layout_t *layout)
{
    const osc_rdma_domain_t *domain = setup->domain;
    const size_t page = osc_rdma_page_bytes();
    const size_t members = (size_t) domain->member_count;
    const bool contiguous = MPI_WIN_FLAVOR_SHARED == setup->request->flavor
                            && 0 == (domain->wishes & OSC_RDMA_NONCONTIGUOUS);

    *layout = (segment_layout_t){.alignment = page};
    if (setup->cards_in_segment) {
        layout->controls = osc_rdma_round_up((size_t) domain->size * domain->card_bytes, page);
    }
    if (OSC_RDMA_ROUTE_DIRECT == domain->routes[OSC_RDMA_NODE]) {
        layout->control_bytes = osc_rdma_control_bytes(members);
    }
    layout->total = layout->data = layout->controls + members * layout->control_bytes;
    for (size_t i = 0; i < members && setup->data_in_segment; i++) {
        layout->alignment
            = osc_rdma_max(layout->alignment, setup->offers[domain->members[i].rank].alignment);
    }
    for (size_t i = 0; i < members && setup->data_in_segment; i++) {
        const uint64_t size = setup->offers[domain->members[i].rank].card.size;
        if (0 == i || !contiguous) {
            layout->total = osc_rdma_round_up(layout->total, layout->alignment);
        }
        domain->members[i].base = (char *) layout->total;
        if (__builtin_add_overflow(layout->total, size, &layout->total)
            || layout->total > INT64_MAX / 2) {
            return false;
        }
    }
    return true;
}

static bool join_segment(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    osc_rdma_segment_t *segment = &domain->segment;
    const bool named = 0 == (setup->abilities & OSC_RDMA_CAN_SHARE_NAMELESS);
    const bool leads = 0 == domain->member_index;
    segment_layout_t layout;
    if (!lay_out(setup, &layout)) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON,
                                   "the windows of one node are too large");
    }

    int error
        = leads ? 0
                : osc_rdma_segment_open(segment, named, &setup->offers[setup->mine.leader].segment);
    if (0 != error) {
        return osc_rdma_setup_lose(setup, named ? OSC_RDMA_CAN_SHARE : OSC_RDMA_CAN_SHARE_NAMELESS,
                                   "cannot open rank %d's shared memory: %s", setup->mine.leader,
                                   strerror(error));
    }
    error = osc_rdma_segment_map(segment, osc_rdma_max(layout.total, 1), layout.alignment);
    if (0 == error && leads) {
        error = osc_rdma_segment_reserve(segment, 0, layout.data);
    }
    if (0 == error && setup->data_in_segment) {
        error = osc_rdma_segment_reserve(
            segment, (uintptr_t) domain->members[domain->member_index].base, domain->bytes);
    }
    if (0 != error) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_SHARE,
                                   "no room for %zu bytes of shared memory in %s: %s", layout.total,
                                   osc_rdma_settings.backing_directory, strerror(error));
    }

    for (size_t i = 0; i < (size_t) domain->member_count && setup->data_in_segment; i++) {
        osc_rdma_member_t *member = &domain->members[i];
        member->base = segment->base + (uintptr_t) member->base;
        if (0 != layout.control_bytes) {
            member->control = (osc_rdma_control_t *) (segment->base + layout.controls
                                                      + i * layout.control_bytes);
        }
    }
    return true;
}

static bool get_window_memory(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    osc_rdma_member_t *self = &domain->members[domain->member_index];
    const osc_rdma_domain_request_t *request = setup->request;
    if (MPI_WIN_FLAVOR_CREATE == request->flavor || domain->dynamic) {
        self->base = request->base;
    } else if (!setup->data_in_segment) {
        if (0
            != posix_memalign(&domain->own_memory, request->alignment,
                              osc_rdma_max(domain->bytes, 1))) {
            domain->own_memory = NULL;
            return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "cannot allocate %zu bytes",
                                       domain->bytes);
        }
        self->base = domain->own_memory;
    }
    domain->base = self->base;
    return true;
}

static size_t own_control_bytes(const osc_rdma_domain_t *domain)
{
    return osc_rdma_control_bytes(
        (size_t) (NULL != domain->nic ? domain->size : domain->member_count));
}

static bool get_control(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    osc_rdma_member_t *self = &domain->members[domain->member_index];
    if (domain->control_in_arena) {
        domain->control->base = (uintptr_t) domain->base;
    } else if (NULL != self->control) {
        domain->control = self->control;
    } else {
        domain->control = domain->own_control
            = aligned_alloc(OSC_RDMA_CACHE_LINE, own_control_bytes(domain));
        if (NULL == domain->control) {
            return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
        }
        memset(domain->control, 0, own_control_bytes(domain));
    }
    self->control = domain->control;
    return true;
}

static bool meet_neighbours(osc_rdma_setup_t *setup)
{
    const osc_rdma_domain_t *domain = setup->domain;
    for (int i = 0; i < domain->member_count; i++) {
        osc_rdma_member_t *member = &domain->members[i];
        const osc_rdma_offer_t *offer = &setup->offers[member->rank];
        if (i == domain->member_index) {
            continue;
        }
        const int error = osc_rdma_arena_neighbour(&offer->arena, &member->neighbour);
        if (0 != error) {
            return osc_rdma_setup_lose(setup, OSC_RDMA_PATH_COPY,
                                       "the kernel refuses cross-process copy: %s",
                                       strerror(error));
        }
        member->control
            = (osc_rdma_control_t *) ((char *) member->neighbour->arena + offer->card.control);
    }
    return true;
}

static bool register_memory(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    return (OMPI_SUCCESS
                == osc_rdma_nic_register(domain->nic, domain->base, domain->bytes,
                                         &domain->data_registration)
            && OMPI_SUCCESS
                   == osc_rdma_nic_register(domain->nic, domain->control, own_control_bytes(domain),
                                            &domain->control_registration))
           || osc_rdma_setup_lose(setup, OSC_RDMA_PATH_RDMA, "btl/%s cannot register %zu bytes",
                                  domain->nic->name, domain->bytes);
}

bool osc_rdma_setup_memory(osc_rdma_setup_t *setup)
{
    const osc_rdma_domain_t *domain = setup->domain;
    return find_members(setup)
           && (!(setup->data_in_segment || setup->cards_in_segment) || join_segment(setup))
           && get_window_memory(setup) && get_control(setup)
           && (!domain->control_in_arena || meet_neighbours(setup))
           && (NULL == domain->nic || register_memory(setup));
}

void osc_rdma_setup_undo(osc_rdma_domain_t *domain)
{
    osc_rdma_peers_free(domain);
    if (NULL != domain->nic) {
        osc_rdma_nic_deregister(domain->nic, domain->data_registration);
        osc_rdma_nic_deregister(domain->nic, domain->control_registration);
    }
    if (domain->control_in_arena) {
        osc_rdma_arena_return_control(domain->control);
    }
    osc_rdma_segment_destroy(&domain->segment);
    free(domain->own_memory);
    free(domain->own_control);
    free(domain->own_cards);
    free(domain->members);

    domain->nic = NULL;
    domain->data_registration = domain->control_registration = NULL;
    domain->control = domain->own_control = domain->own_memory = NULL;
    domain->control_in_arena = false;
    domain->cards = domain->own_cards = NULL;
    domain->members = NULL;
}
