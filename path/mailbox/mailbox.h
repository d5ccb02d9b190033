/* SPDX-License-Identifier: BSD-3-Clause */
/* The mailbox in front of the copy path. A system call costs more than a cache line, so operations
 * go to a polling neighbour as records; if it does not claim them soon, we copy after all. */
#ifndef OSC_RDMA_PATH_MAILBOX_MAILBOX_H
#define OSC_RDMA_PATH_MAILBOX_MAILBOX_H

#include "path/domain.h"

/* Bracket the life of a domain that uses it. */
void osc_rdma_mailbox_start(void);
void osc_rdma_mailbox_stop(osc_rdma_domain_t *domain);

/* Puts a mailbox in front of a copy peer, if one can be had. */
void osc_rdma_mailbox_connect(osc_rdma_peer_t *peer);

void osc_rdma_mailbox_flush_all(osc_rdma_domain_t *domain);

/* Carries out what neighbours have posted to us. Never waits. */
int osc_rdma_mailbox_serve(void);

/* Returns once nobody is serving a batch that was found before the call. */
void osc_rdma_mailbox_quiesce(void);

void osc_rdma_mailbox_finalize(void);

#endif
