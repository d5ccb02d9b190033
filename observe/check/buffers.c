/* SPDX-License-Identifier: BSD-3-Clause */
/* A call's own buffers, until it is complete locally. Nothing may change them, and the result holds
 * poison: the data arrives elsewhere, and is delivered at completion. */
#include "compat/memory_checker.h"
#include "memory/segment.h"
#include "observe/check/digest.h"
#include "observe/check/finding.h"

#include <inttypes.h>
#include <sys/mman.h>

/* A NaN as a float and as a double, and far out of range as an index. */
#define POISON UINT64_C(0xfff5a5a5fff5a5a5)

/* malloc may unmap a block of this size when it is freed. */
enum { SMALLEST_MAPPED = 64 << 10 };

static const char *const role_names[OSC_RDMA_ROLES] = {"origin", "compare", "result"};

/* Of all windows. */
static osc_rdma_index_t pending;

static bool add_record(osc_rdma_operation_t *operation, osc_rdma_role_t role,
                       const osc_rdma_argument_t *argument, size_t bytes)
{
    const osc_rdma_buffer_t buffer
        = osc_rdma_buffer((uintptr_t) argument->address, (size_t) argument->count, argument->type);
    osc_rdma_record_t *record = osc_rdma_record_over(&buffer, bytes);
    if (NULL != record) {
        record->site = operation->record->site;
        record->facts = operation->record->facts;
        record->facts.use = OSC_RDMA_RESULT == role ? OSC_RDMA_WRITES : OSC_RDMA_READS;
        operation->buffers[role].is_watched
            = !operation->checker->window->has_accelerator
              || !osc_rdma_accelerator_owns((const void *) record->spans[0].low);
    }
    operation->buffers[role].record = record;
    return NULL != record;
}

bool osc_rdma_buffers_record(osc_rdma_operation_t *operation, const osc_rdma_call_t *call,
                             const osc_rdma_checked_t *checked)
{
    const osc_rdma_argument_t comparand = {call->compare, 1, call->target.type};
    const bool has_operand = osc_rdma_call_reads_origin(call) && 0 != checked->access.bytes;
    const bool has_comparand = NULL != call->compare && call->compare != call->result.address;
    return (!has_operand
            || add_record(operation, OSC_RDMA_OPERAND, &call->origin, checked->access.bytes))
           && (!has_comparand
               || add_record(operation, OSC_RDMA_COMPARAND, &comparand, operation->bytes))
           && (!operation->fetches
               || add_record(operation, OSC_RDMA_RESULT, &call->result, operation->bytes));
}

static const char *missing_before_use(const osc_rdma_record_t *record)
{
    switch (record->facts.epoch) {
    case OSC_RDMA_IN_FENCE:
        return "an MPI_Win_fence before the buffer is used again";
    case OSC_RDMA_IN_START:
        return "an MPI_Win_complete before the buffer is used again";
    default:
        return "an MPI_Win_flush_local, MPI_Win_flush or MPI_Win_unlock, or a wait for the "
               "request, before the buffer is used again";
    }
}

static bool is_own(const osc_rdma_operation_t *operation, const osc_rdma_record_t *record)
{
    for (size_t role = 0; role < OSC_RDMA_ROLES; role++) {
        if (record == operation->buffers[role].record) {
            return true;
        }
    }
    return false;
}

static void on_overlap(const osc_rdma_span_t *earlier, const osc_rdma_span_t *later, void *data)
{
    osc_rdma_operation_t *operation = data;
    osc_rdma_record_t *one = earlier->record;
    osc_rdma_record_t *other = later->record;
    const uint64_t first = osc_rdma_max(earlier->low, later->low);
    const uint64_t last = osc_rdma_min(earlier->high, later->high) - 1;
    one->is_disturbed = other->is_disturbed = true;
    if (is_own(operation, one)) {
        /* Poison would spoil an operand that has yet to leave. */
        operation->buffers[OSC_RDMA_RESULT].is_watched = false;
        osc_rdma_find(
            operation->checker,
            (osc_rdma_finding_t){{osc_rdma_party_of(one)}, "a result buffer that overlaps nothing"},
            "has a result buffer that overlaps %s, at addresses %#" PRIx64 " to %#" PRIx64,
            one == other ? "itself" : "its origin buffer", first, last);
    } else {
        osc_rdma_find(operation->checker,
                      (osc_rdma_finding_t){{osc_rdma_party_of(one), osc_rdma_party_of(other)},
                                           missing_before_use(one)},
                      "share a buffer, which %s: addresses %#" PRIx64 " to %#" PRIx64,
                      one->facts.use == other->facts.use ? "both write"
                                                         : "one writes and one reads",
                      first, last);
    }
}

void osc_rdma_buffers_enter(osc_rdma_operation_t *operation)
{
    operation->uses_buffers = true;
    for (size_t role = 0; role < OSC_RDMA_ROLES; role++) {
        osc_rdma_user_buffer_t *buffer = &operation->buffers[role];
        if (NULL != buffer->record) {
            osc_rdma_index_enter(&pending, buffer->record, on_overlap, operation);
        }
        if (OSC_RDMA_RESULT != role && buffer->is_watched) {
            buffer->digest = osc_rdma_record_digest(buffer->record, 0);
        }
    }
    osc_rdma_user_buffer_t *result = &operation->buffers[OSC_RDMA_RESULT];
    if (result->is_watched
        && NULL
               == (operation->result
                   = osc_rdma_budget_allocate(&osc_rdma_origin_budget, operation->bytes))) {
        result->is_watched = false;
        osc_rdma_budget_complain();
    }
}

static void forbid(const osc_rdma_record_t *record, bool forbids)
{
    for (const osc_rdma_span_t *span = record->spans; span < record->spans + record->count;
         span++) {
        const void *start = (const void *) span->low;
        const size_t bytes = span->high - span->low;
        if (NULL != __asan_poison_memory_region) {
            (forbids ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start, bytes);
        }
        (void) (forbids ? VALGRIND_MAKE_MEM_NOACCESS(start, bytes)
                        : VALGRIND_MAKE_MEM_DEFINED(start, bytes));
    }
}

static void fill_with_poison(char *bytes, size_t count)
{
    static const uint64_t poison = POISON;
    for (; count >= sizeof poison; count -= sizeof poison, bytes += sizeof poison) {
        memcpy(bytes, &poison, sizeof poison);
    }
    memcpy(bytes, &poison, count);
}

void osc_rdma_buffers_poison(osc_rdma_operation_t *operation)
{
    osc_rdma_user_buffer_t *result = &operation->buffers[OSC_RDMA_RESULT];
    if (NULL == operation->result) {
        return;
    }
    const osc_rdma_record_t *record = result->record;
    if (record->is_disturbed) {
        forbid(record, false);
    }
    for (const osc_rdma_span_t *span = record->spans; span < record->spans + record->count;
         span++) {
        fill_with_poison((char *) span->low, span->high - span->low);
    }
    result->digest = osc_rdma_record_digest(record, 0);
    forbid(record, true);
}

static bool is_unmapped(const osc_rdma_record_t *record)
{
    const osc_rdma_span_t bounds = osc_rdma_record_bounds(record);
    const uint64_t page = record->spans[0].low & -(uint64_t) osc_rdma_page_bytes();
    return bounds.high - bounds.low >= SMALLEST_MAPPED && 0 != msync((void *) page, 1, MS_ASYNC);
}

/* A rank that reaches its own memory by loads and stores has done so when the call returns. */
static bool is_read_at_once(const osc_rdma_operation_t *operation)
{
    const osc_rdma_peer_t *peer = operation->target->peer;
    return peer == peer->context->self && peer->needs_no_flush;
}

/* Returns whether the buffer is still there. */
static bool inspect(osc_rdma_operation_t *operation, osc_rdma_role_t role)
{
    const osc_rdma_user_buffer_t *buffer = &operation->buffers[role];
    osc_rdma_record_t *record = buffer->record;
    const bool is_gone = is_unmapped(record);
    if (!record->is_disturbed && (is_gone || buffer->digest != osc_rdma_record_digest(record, 0))) {
        const osc_rdma_span_t own = osc_rdma_record_bounds(record);
        const osc_rdma_span_t theirs = osc_rdma_record_bounds(operation->record);
        record->is_disturbed = true;
        osc_rdma_find(operation->checker,
                      (osc_rdma_finding_t){{osc_rdma_party_of(record)}, missing_before_use(record)},
                      "was still pending on %s when its %s buffer was %s: addresses %#" PRIx64
                      " to %#" PRIx64,
                      osc_rdma_place_text(operation->checker, operation->target->peer->rank,
                                          theirs.low, theirs.high)
                          .text,
                      role_names[role], is_gone ? "freed" : "changed", own.low, own.high - 1);
    }
    return !is_gone;
}

void osc_rdma_buffers_deliver(osc_rdma_operation_t *operation)
{
    for (unsigned role = 0; role < OSC_RDMA_RESULT; role++) {
        if (operation->buffers[role].is_watched && !is_read_at_once(operation)) {
            (void) inspect(operation, role);
        }
    }
    if (NULL == operation->result) {
        return;
    }
    const osc_rdma_record_t *record = operation->buffers[OSC_RDMA_RESULT].record;
    const char *from = operation->result;
    forbid(record, false);
    const size_t count = inspect(operation, OSC_RDMA_RESULT) ? record->count : 0;
    for (const osc_rdma_span_t *span = record->spans; span < record->spans + count; span++) {
        memcpy((void *) span->low, from, span->high - span->low);
        from += span->high - span->low;
    }
}

void osc_rdma_buffers_free(osc_rdma_operation_t *operation)
{
    for (size_t role = 0; role < OSC_RDMA_ROLES; role++) {
        osc_rdma_record_t *record = operation->buffers[role].record;
        if (NULL != record && operation->uses_buffers) {
            osc_rdma_index_leave(&pending, record);
        }
        osc_rdma_record_free(&osc_rdma_origin_budget, record);
        operation->buffers[role] = (osc_rdma_user_buffer_t){0};
    }
    osc_rdma_budget_free(&osc_rdma_origin_budget, operation->result, operation->bytes);
    operation->result = NULL;
    operation->uses_buffers = false;
}
