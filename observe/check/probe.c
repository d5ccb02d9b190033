/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads the bytes that a call names at its target, beside the call. */
#include "observe/check/checker.h"
#include "observe/check/digest.h"
#include "observe/check/pace.h"
#include "osc_rdma_lock.h"
#include "protocol/region_cache.h"

enum { MOST_SPANS = 64, MOST_BYTES = 256 << 10 };

/* Other accumulates may rightly change an accumulate's bytes, so those are read by one too. */
static osc_rdma_reduction_t reading_of(const osc_rdma_element_t *element, size_t bytes)
{
    if (NULL != element && (osc_rdma_element_is_padded(element) || 0 != bytes % element->size)) {
        element = osc_rdma_element_named(MPI_BYTE);
    }
    return (osc_rdma_reduction_t){element, OSC_RDMA_OP_NO_OP};
}

static bool start_reading(const osc_rdma_operation_t *operation, const osc_rdma_span_t *span,
                          char *into)
{
    osc_rdma_peer_t *peer = operation->target->peer;
    const osc_rdma_extent_t extent = {span->low, span->high - span->low};
    osc_rdma_region_t *region = NULL;
    osc_rdma_access_t access;
    osc_rdma_access_of_block(&access, extent.base, NULL, into, extent.size);
    access.reduction = reading_of(operation->element, extent.size);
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

bool osc_rdma_probe(const osc_rdma_operation_t *operation, uint64_t *digest)
{
    const osc_rdma_record_t *record = operation->record;
    const size_t bytes = bytes_of(record);
    char *copy = 0 != bytes ? malloc(bytes) : NULL;
    bool is_whole = true;
    if (NULL == copy) {
        return false;
    }
    for (size_t i = 0, done = 0; i < record->count && is_whole; i++) {
        is_whole = start_reading(operation, &record->spans[i], copy + done);
        done += record->spans[i].high - record->spans[i].low;
    }
    osc_rdma_peer_flush(operation->target->peer, OSC_RDMA_LOCAL);
    *digest = is_whole ? osc_rdma_digest_of(copy, bytes) : 0;
    free(copy);
    return is_whole;
}

/* Programs poll flags that are stored, and reset flags that they have seen, with nothing but a
 * flush after each call. So a change counts only if the origin has done something else meanwhile.
 * Another thread's operation may be complete by now, and that thread writing its bytes again. */
static bool is_due(const osc_rdma_operation_t *operation, int rank)
{
    return NULL != operation && osc_rdma_this_thread() == operation->thread
           && (OSC_RDMA_ALL_TARGETS == rank || rank == operation->target->peer->rank)
           && 0 != bytes_of(operation->record)
           && osc_rdma_pace_interlude() > operation->handed_over;
}

/* Another thread may complete the operation while this reads, and then the reading means nothing.
 */
static void look_again(osc_rdma_checker_t *checker, size_t slot)
{
    osc_rdma_operation_t *operation = checker->probed[slot];
    osc_rdma_operation_t copy = *operation;
    const size_t bytes = osc_rdma_record_bytes(operation->record->count);
    uint64_t digest = 0;
    if (NULL == (copy.record = malloc(bytes))) {
        return;
    }
    memcpy(copy.record, operation->record, bytes);
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    const bool has_read = osc_rdma_probe(&copy, &digest);
    free(copy.record);
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    operation = checker->probed[slot];
    if (NULL != operation && copy.serial == operation->serial) {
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
