/* SPDX-License-Identifier: BSD-3-Clause */
/* A hash of a stream of bytes, however that is cut into pieces. */
#ifndef OSC_RDMA_OBSERVE_CHECK_DIGEST_H
#define OSC_RDMA_OBSERVE_CHECK_DIGEST_H

#include "common/mix.h"

/* Starts as zeros. */
typedef struct {
    uint64_t hash;
    unsigned char rest[sizeof(uint64_t)];
    size_t rest_bytes;
} osc_rdma_digest_t;

void osc_rdma_digest_add(osc_rdma_digest_t *digest, const void *data, size_t bytes);
uint64_t osc_rdma_digest_end(osc_rdma_digest_t *digest);

uint64_t osc_rdma_digest_of(const void *data, size_t bytes);

#endif
