/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations on memory that calls can copy at once, but loads and stores cannot reach: another
 * process's, or an accelerator's. They are gathered into rounds of a few such calls. */
#ifndef OSC_RDMA_PROTOCOL_INDIRECT_H
#define OSC_RDMA_PROTOCOL_INDIRECT_H

#include "common/peer.h"
#include "protocol/pieces.h"

#include <sys/uio.h>

enum { OSC_RDMA_ROUND_BYTES = 128 << 10 };

/* Copies between two lists of blocks, whose lengths match. Never waits. */
typedef int (*osc_rdma_copier_t)(osc_rdma_peer_t *peer, bool writes, const struct iovec *local,
                                 const struct iovec *remote, size_t count);

typedef struct osc_rdma_round osc_rdma_round_t;

/* A process has one round at a time, so whoever begins one must not wait until it has ended. */
osc_rdma_round_t *osc_rdma_round_begin(osc_rdma_peer_t *peer, osc_rdma_copier_t copier);
void osc_rdma_round_end(osc_rdma_round_t *round);

/* Whether so many blocks, of so many bytes in all, are sure to fit. */
bool osc_rdma_round_has_room(const osc_rdma_round_t *round, size_t blocks, size_t bytes);

/* Adds as much of the walk as fits. */
void osc_rdma_round_add(osc_rdma_round_t *round, osc_rdma_walk_t *walk,
                        osc_rdma_reduction_t reduction, bool fetches);

/* Carries out what has been added, and makes room again. If it fails on memory that cannot be read,
 * no accumulate has taken effect. */
int osc_rdma_round_run(osc_rdma_round_t *round);

/* For our own window, any part of which may be an accelerator's. */
int osc_rdma_copy_on_device(osc_rdma_peer_t *peer, bool writes, const struct iovec *local,
                            const struct iovec *remote, size_t count);

void osc_rdma_rounds_finalize(void);

#endif
