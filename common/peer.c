/* SPDX-License-Identifier: BSD-3-Clause */
#include "common/peer.h"

static size_t page_count(const osc_rdma_context_t *context)
{
    return ((size_t) context->size + OSC_RDMA_PEER_PAGE - 1) / OSC_RDMA_PEER_PAGE;
}

static osc_rdma_peer_t **page_of(const osc_rdma_context_t *context, int rank)
{
    osc_rdma_peer_t ***entry = &context->peer_pages[rank / OSC_RDMA_PEER_PAGE];
    osc_rdma_peer_t **page = OSC_RDMA_LOAD(entry);
    if (NULL != page) {
        return page;
    }
    osc_rdma_peer_t **fresh
        = calloc(osc_rdma_min((size_t) context->size, OSC_RDMA_PEER_PAGE), sizeof(void *));
    if (NULL == fresh
        || __atomic_compare_exchange_n(entry, &page, fresh, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)) {
        return fresh;
    }
    free(fresh);
    return page;
}

osc_rdma_peer_t *osc_rdma_peer_enter(osc_rdma_peer_t *peer)
{
    osc_rdma_peer_t **page = page_of(peer->context, peer->rank);
    osc_rdma_peer_t *winner = NULL;
    return NULL != page
                   && __atomic_compare_exchange_n(&page[peer->rank % OSC_RDMA_PEER_PAGE], &winner,
                                                  peer, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)
               ? peer
               : winner;
}

osc_rdma_peer_t *osc_rdma_peer_after(const osc_rdma_context_t *context, const osc_rdma_peer_t *peer)
{
    for (int64_t rank = NULL != peer ? peer->rank + 1 : 0; rank < context->size; rank++) {
        if (NULL == OSC_RDMA_LOAD(&context->peer_pages[rank / OSC_RDMA_PEER_PAGE])) {
            rank |= OSC_RDMA_PEER_PAGE - 1;
        } else if (NULL != osc_rdma_peer_known(context, (int) rank)) {
            return osc_rdma_peer_known(context, (int) rank);
        }
    }
    return NULL;
}

bool osc_rdma_peers_init(osc_rdma_context_t *context)
{
    context->peer_pages = calloc(page_count(context), sizeof(void *));
    return NULL != context->peer_pages;
}

void osc_rdma_peers_free(osc_rdma_context_t *context, void (*free_peer)(osc_rdma_peer_t *))
{
    if (NULL == context->peer_pages) {
        return;
    }
    osc_rdma_peer_t *next = NULL;
    for (osc_rdma_peer_t *peer = osc_rdma_peer_after(context, NULL); NULL != peer; peer = next) {
        next = osc_rdma_peer_after(context, peer);
        free_peer(peer);
    }
    for (size_t page = 0; page < page_count(context); page++) {
        free(context->peer_pages[page]);
    }
    free(context->peer_pages);
    context->peer_pages = NULL;
    context->self = NULL;
}

void osc_rdma_peer_fail_late(osc_rdma_peer_t *peer, int error)
{
    __atomic_add_fetch(&peer->stale_reports, 1, __ATOMIC_RELEASE);
    OSC_RDMA_STORE(&peer->context->late_rank, peer->rank);
    OSC_RDMA_STORE(&peer->context->late_error, error);
}
