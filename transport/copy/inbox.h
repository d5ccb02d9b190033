/* SPDX-License-Identifier: BSD-3-Clause */
/* The target's side of the mailbox. */
#ifndef OSC_RDMA_TRANSPORT_COPY_INBOX_H
#define OSC_RDMA_TRANSPORT_COPY_INBOX_H

#include "compat/base.h"

/* Carries out what neighbours have posted, and never waits. It costs in proportion to those that
 * have posted lately. */
int osc_rdma_inbox_serve(void);

/* Returns once nobody is serving a batch that was found before the call. */
void osc_rdma_inbox_quiesce(void);

void osc_rdma_inbox_finalize(void);

#endif
