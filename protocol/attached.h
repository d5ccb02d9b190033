/* SPDX-License-Identifier: BSD-3-Clause */
/* A rank's own regions, and the log through which others learn of them with no help from it.
 *
 * The log has attaches and detaches in order, so that a peer fetches only what is new to it. When
 * most entries are dead the live ones are written again under new serials, and a peer that is
 * behind its start begins afresh. */
#ifndef OSC_RDMA_PROTOCOL_ATTACHED_H
#define OSC_RDMA_PROTOCOL_ATTACHED_H

#include "common/context.h"
#include "protocol/regions.h"

typedef struct {
    char *entries;
    size_t capacity;
    uint64_t start, end;
    osc_rdma_registration_t *registration;
} osc_rdma_log_t;

/* Starts zeroed. */
typedef struct osc_rdma_attached {
    osc_rdma_regions_t regions;
    size_t count;
    osc_rdma_log_t log;
    void *empty_regions; /* which only their owner knows of */
} osc_rdma_attached_t;

typedef enum {
    OSC_RDMA_ATTACHED,
    OSC_RDMA_ATTACH_OVERLAPS,
    OSC_RDMA_ATTACH_UNREGISTERED,
    OSC_RDMA_ATTACH_NO_MEMORY,
} osc_rdma_attach_t;

OSC_RDMA_INLINE size_t osc_rdma_region_key_bytes(const osc_rdma_context_t *context)
{
    return NULL != context->network ? context->network->key_bytes : 0;
}

OSC_RDMA_INLINE size_t osc_rdma_log_entry_bytes(const osc_rdma_context_t *context)
{
    return sizeof(osc_rdma_log_entry_t) + osc_rdma_region_key_bytes(context);
}

osc_rdma_attach_t osc_rdma_attach_region(osc_rdma_context_t *context, osc_rdma_extent_t extent);

/* False if no region starts there. */
bool osc_rdma_detach_region(osc_rdma_context_t *context, uint64_t base);

void osc_rdma_detach_all(osc_rdma_context_t *context);

#endif
