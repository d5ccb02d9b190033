/* SPDX-License-Identifier: BSD-3-Clause */
/* Newcomers stand back for a contender of the other kind that is waiting, or it would starve. But
 * not for ever: the holders that it waits for may be waiting for them. So a newcomer stands back
 * for a time, then passes for as long, and doubles the time until it outlasts the holders. */
#ifndef OSC_RDMA_PROTOCOL_BACKOFF_H
#define OSC_RDMA_PROTOCOL_BACKOFF_H

#include "common/peer.h"

#define OSC_RDMA_FIRST_TIMEOUT UINT64_C(200000) /* nanoseconds */
#define OSC_RDMA_LAST_TIMEOUT UINT64_C(1000000000)

/* For a newcomer that finds nobody waiting. */
OSC_RDMA_INLINE void osc_rdma_backoff_reset(osc_rdma_backoff_t *backoff)
{
    OSC_RDMA_POKE(&backoff->timeout, 0);
    OSC_RDMA_POKE(&backoff->passing_until, 0);
}

/* For one that finds some. `since` is zero at first. Threads may share a backoff. */
static inline bool osc_rdma_backoff_is_over(osc_rdma_backoff_t *backoff, uint64_t *since)
{
    const uint64_t now = osc_rdma_nanoseconds();
    if (now < OSC_RDMA_PEEK(&backoff->passing_until)) {
        return true;
    }
    if (0 == *since) {
        *since = now;
    }
    const uint64_t timeout = osc_rdma_max(OSC_RDMA_PEEK(&backoff->timeout), OSC_RDMA_FIRST_TIMEOUT);
    if (now - *since < timeout) {
        return false;
    }
    OSC_RDMA_POKE(&backoff->passing_until, now + timeout);
    OSC_RDMA_POKE(&backoff->timeout, osc_rdma_min(2 * timeout, OSC_RDMA_LAST_TIMEOUT));
    return true;
}

#endif
