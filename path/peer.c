/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/peer.h"

#include "path/control.h"
#include "path/mailbox/mailbox.h"
#include "path/memory.h"
#include "path/message/message.h"
#include "path/nic.h"
#include "path/onesided.h"

static size_t page_count(const osc_rdma_domain_t *domain)
{
    return ((size_t) domain->size + OSC_RDMA_PEER_PAGE - 1) / OSC_RDMA_PEER_PAGE;
}

static int compare_rank(const void *rank, const void *member)
{
    return *(const int *) rank - ((const osc_rdma_member_t *) member)->rank;
}

const osc_rdma_member_t *osc_rdma_member(const osc_rdma_domain_t *domain, int rank)
{
    return bsearch(&rank, domain->members, (size_t) domain->member_count, sizeof(osc_rdma_member_t),
                   compare_rank);
}

static void use_memory(osc_rdma_peer_t *peer, const osc_rdma_memory_t *memory, uint64_t base)
{
    peer->path = &osc_rdma_onesided_path;
    peer->data = peer->updates = memory;
    peer->data_base = peer->update_base = base;
}

static void use_cpu(osc_rdma_peer_t *peer, const osc_rdma_member_t *member, osc_rdma_route_t route)
{
    peer->control = member->control;
    peer->slot = (int) (member - peer->domain->members);
    if (OSC_RDMA_ROUTE_DIRECT == route) {
        use_memory(peer, &osc_rdma_direct_memory, (uintptr_t) peer->mapped);
        peer->direct_data = true;
        peer->direct_updates = !peer->domain->lock_free;
        return;
    }
    use_memory(peer, &osc_rdma_copy_memory, member->control->base);
    peer->neighbour = member->neighbour;
    if (OSC_RDMA_ROUTE_MAILBOX == route) {
        osc_rdma_mailbox_connect(peer);
    }
}

static void use_nic(osc_rdma_peer_t *peer, osc_rdma_route_t route)
{
    const osc_rdma_nic_t *nic = peer->domain->nic;
    const osc_rdma_card_t *card = osc_rdma_card(peer->domain, peer->rank);
    use_memory(peer, &osc_rdma_rdma_memory, card->base);
    peer->slot = peer->rank;
    peer->rdma.control_address = card->control;
    if (0 != nic->handle_bytes) {
        peer->rdma.data_handle = card + 1;
        peer->rdma.control_handle = (const char *) (card + 1) + nic->handle_bytes;
    }
    peer->rdma.endpoint = osc_rdma_nic_endpoint(nic, peer->domain->group, peer->rank);
    if (NULL == peer->rdma.endpoint) {
        osc_rdma_abort("btl/%s does not reach rank %d; take it out of osc_rdma_btls", nic->name,
                       peer->rank);
    }
    if (OSC_RDMA_ROUTE_DIRECT_RDMA == route) {
        peer->data = &osc_rdma_direct_memory;
        peer->data_base = (uintptr_t) peer->mapped;
        peer->direct_data = true;
    }
}

static void set_range(osc_rdma_peer_t *peer)
{
    osc_rdma_domain_t *domain = peer->domain;
    peer->generation = &peer->checked_at;
    if (!domain->dynamic) {
        peer->span = peer->size;
    } else if (peer->rank == domain->rank) {
        peer->regions = &domain->attached;
        peer->generation = &domain->control->log.end;
    } else {
        peer->regions = &peer->region_cache;
        peer->generation = NULL != peer->control ? &peer->control->log.end : &peer->stale_reports;
    }
}

static void free_peer(osc_rdma_peer_t *peer)
{
    if (NULL != peer->link) {
        osc_rdma_message_disconnect(peer);
    }
    osc_rdma_regions_clear(&peer->region_cache.tree);
    free(peer);
}

static osc_rdma_peer_t *new_peer(osc_rdma_domain_t *domain, int rank)
{
    const osc_rdma_card_t *card = osc_rdma_card(domain, rank);
    const osc_rdma_member_t *member = osc_rdma_member(domain, rank);
    osc_rdma_peer_t *peer
        = aligned_alloc(OSC_RDMA_CACHE_LINE, osc_rdma_round_up(sizeof *peer, OSC_RDMA_CACHE_LINE));
    if (NULL == peer) {
        return NULL;
    }
    *peer = (osc_rdma_peer_t){.domain = domain,
                              .rank = rank,
                              .id = card->id,
                              .slot = -1,
                              .size = card->size,
                              .disp_unit = card->disp_unit,
                              .mapped = NULL != member ? member->base : NULL};

    osc_rdma_distance_t distance = NULL != member ? OSC_RDMA_NODE : OSC_RDMA_REMOTE;
    if (rank == domain->rank) {
        distance = OSC_RDMA_SELF;
    }
    const osc_rdma_route_t route = domain->routes[distance];
    if (NULL != domain->nic) {
        use_nic(peer, route);
    } else if (NULL != member && OSC_RDMA_ROUTE_MESSAGE != route) {
        use_cpu(peer, member, route);
    } else if (OMPI_SUCCESS != osc_rdma_message_connect(peer)) {
        free(peer);
        return NULL;
    }
    set_range(peer);
    return peer;
}

/* Threads and callbacks may race to make a page or a peer; the loser drops its own. */
osc_rdma_peer_t *osc_rdma_peer_contact(osc_rdma_domain_t *domain, int rank)
{
    osc_rdma_peer_t ***directory_entry = &domain->peer_pages[rank / OSC_RDMA_PEER_PAGE];
    osc_rdma_peer_t **page = OSC_RDMA_LOAD(directory_entry);
    if (NULL == page) {
        osc_rdma_peer_t **fresh
            = calloc(osc_rdma_min((size_t) domain->size, OSC_RDMA_PEER_PAGE), sizeof(void *));
        if (NULL == fresh) {
            return NULL;
        }
        if (__atomic_compare_exchange_n(directory_entry, &page, fresh, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE)) {
            page = fresh;
        } else {
            free(fresh);
        }
    }

    osc_rdma_peer_t *peer = new_peer(domain, rank);
    osc_rdma_peer_t *winner = NULL;
    if (NULL != peer
        && !__atomic_compare_exchange_n(&page[rank % OSC_RDMA_PEER_PAGE], &winner, peer, false,
                                        __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        free_peer(peer);
        return winner;
    }
    return peer;
}

osc_rdma_peer_t *osc_rdma_peer_after(const osc_rdma_domain_t *domain, const osc_rdma_peer_t *peer)
{
    for (int64_t rank = NULL != peer ? peer->rank + 1 : 0; rank < domain->size; rank++) {
        if (NULL == domain->peer_pages[rank / OSC_RDMA_PEER_PAGE]) {
            rank |= OSC_RDMA_PEER_PAGE - 1;
        } else if (NULL != osc_rdma_peer_known(domain, (int) rank)) {
            return osc_rdma_peer_known(domain, (int) rank);
        }
    }
    return NULL;
}

int osc_rdma_peers_init(osc_rdma_domain_t *domain)
{
    domain->peer_pages = calloc(page_count(domain), sizeof(void *));
    return NULL != domain->peer_pages ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
}

void osc_rdma_peers_free(osc_rdma_domain_t *domain)
{
    if (NULL == domain->peer_pages) {
        return;
    }
    osc_rdma_peer_t *next = NULL;
    for (osc_rdma_peer_t *peer = osc_rdma_peer_after(domain, NULL); NULL != peer; peer = next) {
        next = osc_rdma_peer_after(domain, peer);
        free_peer(peer);
    }
    for (size_t page = 0; page < page_count(domain); page++) {
        free(domain->peer_pages[page]);
    }
    free(domain->peer_pages);
    domain->peer_pages = NULL;
    domain->self = NULL;
}
