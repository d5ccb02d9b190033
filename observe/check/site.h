/* SPDX-License-Identifier: BSD-3-Clause */
/* Call sites: an MPI function, and the innermost few of its callers. Each is made once. */
#ifndef OSC_RDMA_OBSERVE_CHECK_SITE_H
#define OSC_RDMA_OBSERVE_CHECK_SITE_H

#include "compat/base.h"

typedef struct {
    char call[32];
    char callers[480];
} osc_rdma_site_text_t;

typedef struct {
    uint64_t id; /* of its text, and so the same in every process */
    uint64_t uses;
    uint64_t last_letter; /* that has carried its text */
    size_t text_bytes;    /* up to the end of `callers` */
    osc_rdma_site_text_t text;
} osc_rdma_site_t;

void osc_rdma_sites_init(void);
void osc_rdma_sites_finalize(void);

/* Where this thread has made that call. It holds no thread lock. */
osc_rdma_site_t *osc_rdma_site_here(const char *call);

/* Another rank's. `text` is NULL if it has come before. */
osc_rdma_site_t *osc_rdma_site_from(uint64_t id, const void *text, size_t bytes);

#endif
