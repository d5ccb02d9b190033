/* SPDX-License-Identifier: BSD-3-Clause */
/* An origin's cache of a peer's regions. It is either a whole copy, kept up from the peer's log, or
 * the regions that the peer has been asked about. */
#ifndef OSC_RDMA_PROTOCOL_REGION_CACHE_H
#define OSC_RDMA_PROTOCOL_REGION_CACHE_H

#include "common/peer.h"
#include "protocol/regions.h"

/* Reads a peer's memory and waits for it: its control block if `key` is NULL, else its log. */
typedef int (*osc_rdma_log_reader_t)(osc_rdma_endpoint_t *endpoint, osc_rdma_extent_t remote,
                                     const void *key, void *local);

/* Brings a whole copy up to date. That takes one turn of the peer's regions_lock, however much the
 * peer attaches meanwhile. */
int osc_rdma_region_cache_follow_log(osc_rdma_endpoint_t *endpoint, osc_rdma_log_reader_t read);

/* An endpoint's `sync_regions` for the other kind: empties it if the peer's generation has moved.
 */
int osc_rdma_region_cache_expire(osc_rdma_endpoint_t *endpoint);

/* OMPI_ERR_RMA_RANGE unless every byte of the target, which lies within `bounds`, is attached.
 * Gives a region if the access lies in that one and it is mapped here, for the caller to release;
 * else NULL. */
int osc_rdma_region_cache_check(osc_rdma_peer_t *peer, const osc_rdma_access_t *access,
                                osc_rdma_extent_t bounds, osc_rdma_region_t **mapped);

/* Gives a new peer of a dynamic window its regions. */
bool osc_rdma_region_cache_init(osc_rdma_peer_t *peer);
void osc_rdma_region_cache_free(osc_rdma_peer_t *peer);

#endif
