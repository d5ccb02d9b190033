/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/digest.h"

#include "compat/memory_checker.h"

/* Each step can be undone, so a change to one word always shows. */
static uint64_t add_word(uint64_t hash, const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static void add_byte(osc_rdma_digest_t *digest, unsigned char byte)
{
    digest->rest[digest->rest_bytes++] = byte;
    if (sizeof digest->rest == digest->rest_bytes) {
        digest->hash = add_word(digest->hash, digest->rest);
        digest->rest_bytes = 0;
    }
}

void osc_rdma_digest_add(osc_rdma_digest_t *digest, const void *data, size_t bytes)
{
    const unsigned char *next = data;
    const unsigned char *end = next + bytes;
    while (next < end && 0 != digest->rest_bytes) {
        add_byte(digest, *next++);
    }
    uint64_t hash = digest->hash;
    for (; (size_t) (end - next) >= sizeof hash; next += sizeof hash) {
        hash = add_word(hash, next);
    }
    digest->hash = hash;
    while (next < end) {
        add_byte(digest, *next++);
    }
}

/* A program may send bytes that it has never set, which must not taint the hash for Valgrind. */
uint64_t osc_rdma_digest_end(osc_rdma_digest_t *digest)
{
    while (0 != digest->rest_bytes) {
        add_byte(digest, 0);
    }
    OSC_RDMA_WRITTEN_ELSEWHERE(&digest->hash, sizeof digest->hash);
    return digest->hash;
}

uint64_t osc_rdma_digest_of(const void *data, size_t bytes)
{
    osc_rdma_digest_t digest = {0};
    osc_rdma_digest_add(&digest, data, bytes);
    return osc_rdma_digest_end(&digest);
}
