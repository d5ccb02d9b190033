/* SPDX-License-Identifier: BSD-3-Clause */
/* Dynamic windows: publishing our regions, and keeping up with a peer's. */
#ifndef OSC_RDMA_PATH_DYNAMIC_H
#define OSC_RDMA_PATH_DYNAMIC_H

#include "path/domain.h"

typedef enum {
    OSC_RDMA_ATTACHED,
    OSC_RDMA_ATTACH_OVERLAPS,
    OSC_RDMA_ATTACH_UNREGISTERED,
    OSC_RDMA_ATTACH_NO_MEMORY,
} osc_rdma_attach_t;

osc_rdma_attach_t osc_rdma_dynamic_attach(osc_rdma_domain_t *domain, osc_rdma_extent_t extent);

/* OMPI_ERR_NOT_FOUND if no region starts there. */
int osc_rdma_dynamic_detach(osc_rdma_domain_t *domain, uint64_t base);

void osc_rdma_dynamic_free(osc_rdma_domain_t *domain);

/* Copies a page of our own log. Never waits. */
void osc_rdma_dynamic_copy_log(osc_rdma_domain_t *domain, uint64_t position,
                               osc_rdma_region_page_t *page);

/* Reads a page of a peer's log with no help from it. */
int osc_rdma_dynamic_read_log(osc_rdma_peer_t *peer, uint64_t position,
                              osc_rdma_region_page_t *page);

/* OMPI_ERR_RMA_RANGE unless every byte of the target, which lies within `bounds`, is attached. */
int osc_rdma_dynamic_check(osc_rdma_peer_t *peer, const osc_rdma_access_t *access,
                           osc_rdma_extent_t bounds);

/* The size of an entry of the log. */
size_t osc_rdma_dynamic_entry_bytes(const osc_rdma_domain_t *domain);

/* Sets which entries of a log a page from `position` on holds. */
void osc_rdma_dynamic_frame_page(const osc_rdma_domain_t *domain, osc_rdma_extent_t log,
                                 uint64_t position, osc_rdma_region_page_t *page);

#endif
