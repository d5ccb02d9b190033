/* SPDX-License-Identifier: BSD-3-Clause */
/* Stores into a window that race with a call. One shows as a change to the call's bytes that no
 * other call has made: either after the call, or before it if no message can have come between. */
#include "observe/check/digest.h"
#include "observe/check/finding.h"

#include <sys/uio.h>
#include <unistd.h>

enum { MOST_COPIED = 1 << 20 };

static uint64_t base_of(const osc_rdma_checker_t *checker)
{
    return checker->window->context.dynamic ? 0 : (uintptr_t) checker->window->context.base;
}

static bool can_read_window(const osc_rdma_checker_t *checker)
{
    return !OSC_RDMA_LOAD(&checker->window->context.on_device) && !checker->has_missed_a_write
           && !checker->has_detached;
}

void osc_rdma_checker_attach(osc_rdma_checker_t *checker, osc_rdma_extent_t region)
{
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    for (osc_rdma_copy_t *copy = checker->copies; copy < checker->copies + OSC_RDMA_MOST_COPIES;
         copy++) {
        if (0 == copy->offsets.size) {
            copy->offsets = region;
            break;
        }
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
}

void osc_rdma_checker_detach(osc_rdma_checker_t *checker, uint64_t base)
{
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    checker->has_detached = true;
    for (osc_rdma_copy_t *copy = checker->copies; copy < checker->copies + OSC_RDMA_MOST_COPIES;
         copy++) {
        copy->offsets.size = base == copy->offsets.base ? 0 : copy->offsets.size;
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
}

/* By a system call, since a window may have holes. */
static size_t make_copy(osc_rdma_copy_t *copy, uint64_t base, size_t most)
{
    const size_t bytes = osc_rdma_min(copy->offsets.size, most);
    copy->copy = 0 != bytes ? malloc(bytes) : NULL;
    const ssize_t copied
        = NULL == copy->copy
              ? 0
              : process_vm_readv(getpid(), &(struct iovec){copy->copy, bytes}, 1,
                                 &(struct iovec){(void *) (base + copy->offsets.base), bytes}, 1,
                                 0);
    copy->copied = copied > 0 ? (size_t) copied : 0;
    return bytes;
}

/* Only where a message needs a turn of the progress engine, and only the owner stores. */
bool osc_rdma_stores_copy_window(osc_rdma_checker_t *checker)
{
    size_t left = MOST_COPIED;
    osc_rdma_stores_end_epoch(checker);
    if (!can_read_window(checker) || !osc_rdma_btls_carry_messages()
        || osc_rdma_checkers_share_memory()) {
        return false;
    }
    for (size_t i = 0; i < OSC_RDMA_MOST_COPIES; i++) {
        left -= make_copy(&checker->copies[i], base_of(checker), left);
    }
    return MOST_COPIED != left;
}

void osc_rdma_stores_end_epoch(osc_rdma_checker_t *checker)
{
    for (osc_rdma_copy_t *copy = checker->copies; copy < checker->copies + OSC_RDMA_MOST_COPIES;
         copy++) {
        free(copy->copy);
        *copy = (osc_rdma_copy_t){.offsets = copy->offsets};
    }
    checker->exposed = 0;
    checker->has_detached = false;
}

static const char *copy_of(const osc_rdma_checker_t *checker, const osc_rdma_span_t *span)
{
    for (const osc_rdma_copy_t *copy = checker->copies;
         copy < checker->copies + OSC_RDMA_MOST_COPIES; copy++) {
        if (osc_rdma_extent_holds((osc_rdma_extent_t){copy->offsets.base, copy->copied}, span->low,
                                  span->high - span->low)) {
            return copy->copy + (span->low - copy->offsets.base);
        }
    }
    return NULL;
}

/* The origin has heard nothing since before we went on, so it cannot have known of our store. */
static bool was_stored_before(const osc_rdma_checker_t *checker, const osc_rdma_record_t *record)
{
    const osc_rdma_facts_t *facts = &record->facts;
    osc_rdma_digest_t digest = {0};
    if (!facts->has_before || facts->heard >= checker->exposed
        || facts->origin == checker->window->context.rank) {
        return false;
    }
    for (const osc_rdma_span_t *span = record->spans; span < record->spans + record->count;
         span++) {
        const char *copy = copy_of(checker, span);
        if (NULL == copy) {
            return false;
        }
        osc_rdma_digest_add(&digest, copy, span->high - span->low);
    }
    return facts->before != osc_rdma_digest_end(&digest);
}

static void report(osc_rdma_checker_t *checker, const osc_rdma_record_t *record)
{
    static const char *const missing[] = {
        [OSC_RDMA_IN_FENCE] = "an MPI_Win_fence between the call and the store",
        [OSC_RDMA_IN_START] = "the store belongs before MPI_Win_post or after MPI_Win_wait",
        [OSC_RDMA_IN_SHARED_LOCK]
        = "an exclusive lock around the store, or an MPI_Win_flush and then a message before it",
        [OSC_RDMA_IN_EXCLUSIVE_LOCK]
        = "a lock around the store, or an MPI_Win_flush and then a message before it",
    };
    const osc_rdma_span_t bounds = osc_rdma_record_bounds(record);
    osc_rdma_find(
        checker, (osc_rdma_finding_t){{osc_rdma_party_of(record)}, missing[record->facts.epoch]},
        "%s %s while a store changes them", osc_rdma_record_writes(record) ? "writes" : "reads",
        osc_rdma_place_text(checker, checker->window->context.rank, bounds.low, bounds.high).text);
}

void osc_rdma_stores_judge(osc_rdma_checker_t *checker, const osc_rdma_record_t *record)
{
    if (can_read_window(checker)
        && ((record->facts.has_after
             && record->facts.after != osc_rdma_record_digest(record, base_of(checker)))
            || was_stored_before(checker, record))) {
        report(checker, record);
    }
}

static bool explains(const osc_rdma_record_t *record, const osc_rdma_record_t *suspect)
{
    if (!osc_rdma_record_writes(record) || record->facts.landed < suspect->facts.earliest
        || record->facts.earliest > suspect->facts.landed) {
        return false;
    }
    const osc_rdma_span_t one = osc_rdma_record_bounds(record);
    const osc_rdma_span_t other = osc_rdma_record_bounds(suspect);
    return one.low < other.high && other.low < one.high;
}

static void suspect(osc_rdma_checker_t *checker, osc_rdma_record_t **slot,
                    const osc_rdma_record_t *record)
{
    const osc_rdma_record_t *earlier;
    OPAL_LIST_FOREACH_REV (earlier, &checker->history, osc_rdma_record_t) {
        if (explains(earlier, record)) {
            return;
        }
    }
    if (NULL != (*slot = osc_rdma_record_new(&osc_rdma_target_budget, record->count))) {
        (*slot)->site = record->site;
        (*slot)->facts = record->facts;
        memcpy((*slot)->spans, record->spans, record->count * sizeof record->spans[0]);
    }
}

void osc_rdma_stores_consider(osc_rdma_checker_t *checker, const osc_rdma_record_t *record)
{
    osc_rdma_record_t **vacant = NULL;
    for (osc_rdma_record_t **slot = checker->suspects;
         slot < checker->suspects + OSC_RDMA_MOST_SUSPECTS; slot++) {
        if (NULL != *slot && explains(record, *slot)) {
            osc_rdma_record_free(&osc_rdma_target_budget, *slot);
            *slot = NULL;
        }
        vacant = NULL == *slot ? slot : vacant;
    }
    if (record->facts.was_changed && record->facts.earliest > checker->horizon && NULL != vacant) {
        suspect(checker, vacant, record);
    }
}

void osc_rdma_stores_report_suspects(osc_rdma_checker_t *checker)
{
    for (osc_rdma_record_t **slot = checker->suspects;
         slot < checker->suspects + OSC_RDMA_MOST_SUSPECTS; slot++) {
        if (NULL != *slot && !checker->has_missed_a_write) {
            report(checker, *slot);
        }
        osc_rdma_record_free(&osc_rdma_target_budget, *slot);
        *slot = NULL;
    }
}
