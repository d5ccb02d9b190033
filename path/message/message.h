/* SPDX-License-Identifier: BSD-3-Clause */
/* The message path: operations that the target's CPU carries out, over any BTL that sends. */
#ifndef OSC_RDMA_PATH_MESSAGE_MESSAGE_H
#define OSC_RDMA_PATH_MESSAGE_MESSAGE_H

#include "path/domain.h"

/* Whether BTLs can send to the domain's ranks. Once true, we also receive. */
bool osc_rdma_message_available(const osc_rdma_domain_t *domain);

/* Bracket the life of a domain with message peers. */
void osc_rdma_message_start(void);
void osc_rdma_message_stop(void);

int osc_rdma_message_connect(osc_rdma_peer_t *peer);
void osc_rdma_message_disconnect(osc_rdma_peer_t *peer);

void osc_rdma_message_start_flush_all(osc_rdma_domain_t *domain, osc_rdma_flush_t reach);
void osc_rdma_message_finish_flush_all(osc_rdma_domain_t *domain, osc_rdma_flush_t reach);

/* Locks asked for and not yet granted, on any window. */
extern opal_list_t osc_rdma_pending_locks;

void osc_rdma_message_await_pending_locks(void);

OSC_RDMA_INLINE bool osc_rdma_message_locks_pending(void)
{
    return 0 != opal_list_get_size(&osc_rdma_pending_locks);
}

/* Waits for the locks that this thread has put off, so that its next one comes after them. */
OSC_RDMA_INLINE void osc_rdma_message_settle_locks(void)
{
    if (OPAL_UNLIKELY(osc_rdma_message_locks_pending())) {
        osc_rdma_message_await_pending_locks();
    }
}

void osc_rdma_message_finalize(void);

#endif
