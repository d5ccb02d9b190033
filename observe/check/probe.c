/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the bytes that a call names at its target, beside the call. */
#include "observe/check/checker.h"
#include "observe/check/digest.h"
#include "observe/check/pace.h"
#include "protocol/region_cache.h"

enum { MOST_SPANS = 64, MOST_BYTES = 256 << 10 };

static bool start_reading(osc_rdma_peer_t *peer, const osc_rdma_span_t *span, char *into)
{
    const osc_rdma_extent_t extent = {span->low, span->high - span->low};
    osc_rdma_region_t *region = NULL;
    osc_rdma_access_t access;
    osc_rdma_access_of_block(&access, extent.base, NULL, into, extent.size);
    const bool has_started
        = (!peer->context->dynamic
           || OMPI_SUCCESS == osc_rdma_region_cache_check(peer, &access, extent, &region))
          && OMPI_SUCCESS == osc_rdma_hand_over(peer, region, &access);
    if (NULL != region) {
        osc_rdma_region_release(region);
    }
    return has_started;
}

/* 0 if they are too many to probe. */
static size_t bytes_of(const osc_rdma_record_t *record)
{
    size_t bytes = 0;
    for (size_t i = 0; i < record->count && record->count <= MOST_SPANS; i++) {
        bytes += record->spans[i].high - record->spans[i].low;
    }
    return bytes <= MOST_BYTES ? bytes : 0;
}

bool osc_rdma_probe(osc_rdma_peer_t *peer, const osc_rdma_record_t *record, uint64_t *digest)
{
    const size_t bytes = bytes_of(record);
    char *copy = 0 != bytes ? malloc(bytes) : NULL;
    bool is_whole = true;
    if (NULL == copy) {
        return false;
    }
    for (size_t i = 0, done = 0; i < record->count && is_whole; i++) {
        is_whole = start_reading(peer, &record->spans[i], copy + done);
        done += record->spans[i].high - record->spans[i].low;
    }
    osc_rdma_peer_flush(peer, OSC_RDMA_LOCAL);
    *digest = is_whole ? osc_rdma_digest_of(copy, bytes) : 0;
    free(copy);
    return is_whole;
}

/* Programs poll flags that are stored, and reset flags that they have seen, with nothing but a
 * flush after each call. So a change counts only if the origin has done something else meanwhile.
 */
static bool is_due(const osc_rdma_operation_t *operation, int rank)
{
    return NULL != operation
           && (OSC_RDMA_ALL_TARGETS == rank || rank == operation->target->peer->rank)
           && 0 != bytes_of(operation->record)
           && osc_rdma_pace_interlude() > operation->handed_over;
}

/* Another thread may complete the operation while this reads, and then the reading means nothing.
 */
static void look_again(osc_rdma_checker_t *checker, size_t slot)
{
    osc_rdma_operation_t *operation = checker->probed[slot];
    osc_rdma_peer_t *peer = operation->target->peer;
    const uint64_t serial = operation->serial;
    const size_t bytes = osc_rdma_record_bytes(operation->record->count);
    osc_rdma_record_t *copy = malloc(bytes);
    uint64_t digest = 0;
    if (NULL == copy) {
        return;
    }
    memcpy(copy, operation->record, bytes);
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    const bool has_read = osc_rdma_probe(peer, copy, &digest);
    free(copy);
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    operation = checker->probed[slot];
    if (NULL != operation && serial == operation->serial) {
        osc_rdma_facts_t *facts = &operation->record->facts;
        facts->was_changed = has_read && facts->has_after && digest != facts->after;
        checker->probed[slot] = NULL;
    }
}

void osc_rdma_probe_again(osc_rdma_checker_t *checker, int rank)
{
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    for (size_t slot = 0; slot < OSC_RDMA_MOST_PROBED; slot++) {
        if (is_due(checker->probed[slot], rank)) {
            look_again(checker, slot);
        }
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
}
