/* SPDX-License-Identifier: BSD-3-Clause */
/* A window's peers, each made on first contact. */
#ifndef OSC_RDMA_PATH_PEER_H
#define OSC_RDMA_PATH_PEER_H

#include "path/domain.h"

/* NULL if there has been no contact yet. */
OSC_RDMA_INLINE osc_rdma_peer_t *osc_rdma_peer_known(const osc_rdma_domain_t *domain, int rank)
{
    osc_rdma_peer_t **page
        = OSC_RDMA_LOAD(&domain->peer_pages[(unsigned) rank / OSC_RDMA_PEER_PAGE]);
    return OPAL_LIKELY(NULL != page) ? OSC_RDMA_LOAD(&page[(unsigned) rank % OSC_RDMA_PEER_PAGE])
                                     : NULL;
}

osc_rdma_peer_t *osc_rdma_peer_contact(osc_rdma_domain_t *domain, int rank);

/* Needs nothing from the peer. NULL if memory has run out. */
OSC_RDMA_INLINE osc_rdma_peer_t *osc_rdma_peer(osc_rdma_domain_t *domain, int rank)
{
    osc_rdma_peer_t *peer = osc_rdma_peer_known(domain, rank);
    return OPAL_LIKELY(NULL != peer) ? peer : osc_rdma_peer_contact(domain, rank);
}

/* The known peer after `peer` in rank order, or the first after NULL. */
osc_rdma_peer_t *osc_rdma_peer_after(const osc_rdma_domain_t *domain, const osc_rdma_peer_t *peer);

/* The rank's place on this node, or NULL. */
const osc_rdma_member_t *osc_rdma_member(const osc_rdma_domain_t *domain, int rank);

int osc_rdma_peers_init(osc_rdma_domain_t *domain);
void osc_rdma_peers_free(osc_rdma_domain_t *domain);

#endif
