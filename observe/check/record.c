/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/record.h"

#include "common/settings.h"
#include "compat/runtime.h"
#include "compat/world.h"
#include "observe/check/digest.h"

/* Of each use. Any number of accumulates may overlap, and meeting them all would take quadratic
 * time. */
enum { MOST_MET = 16 };

osc_rdma_budget_t osc_rdma_origin_budget, osc_rdma_target_budget;

bool osc_rdma_budget_has(const osc_rdma_budget_t *budget, size_t bytes)
{
    const size_t limit = osc_rdma_settings.check_memory / 2;
    return bytes <= limit && budget->used <= limit - bytes;
}

void *osc_rdma_budget_allocate(osc_rdma_budget_t *budget, size_t bytes)
{
    void *memory = osc_rdma_budget_has(budget, bytes) ? malloc(bytes) : NULL;
    budget->used += NULL != memory ? bytes : 0;
    return memory;
}

void osc_rdma_budget_free(osc_rdma_budget_t *budget, void *memory, size_t bytes)
{
    budget->used -= NULL != memory ? bytes : 0;
    free(memory);
}

void osc_rdma_budget_complain(void)
{
    static bool has_complained;
    if (!has_complained) {
        has_complained = true;
        osc_rdma_help("check-log-full", osc_rdma_world_rank(), osc_rdma_settings.check_memory);
    }
}

osc_rdma_record_t *osc_rdma_record_new(osc_rdma_budget_t *budget, size_t spans)
{
    osc_rdma_record_t *record = osc_rdma_budget_allocate(budget, osc_rdma_record_bytes(spans));
    if (NULL != record) {
        memset(record, 0, sizeof *record);
        OBJ_CONSTRUCT(&record->item, opal_list_item_t);
        record->count = spans;
        for (size_t i = 0; i < spans; i++) {
            record->spans[i].record = record;
        }
    }
    return record;
}

static osc_rdma_run_t next_run(osc_rdma_cursor_t *cursor, size_t *left)
{
    osc_rdma_run_t run = osc_rdma_cursor_take(cursor, *left);
    *left -= run.count * run.length;
    if (run.stride == (ptrdiff_t) run.length) {
        run.length *= run.count;
        run.count = 1;
    }
    return run;
}

osc_rdma_record_t *osc_rdma_record_over(const osc_rdma_buffer_t *buffer, size_t bytes)
{
    osc_rdma_cursor_t cursor;
    size_t count = 0;
    osc_rdma_cursor_over(&cursor, buffer, 0, bytes);
    for (size_t left = bytes; 0 != left;) {
        count += next_run(&cursor, &left).count;
    }
    osc_rdma_record_t *record
        = count <= UINT32_MAX ? osc_rdma_record_new(&osc_rdma_origin_budget, count) : NULL;
    osc_rdma_cursor_over(&cursor, buffer, 0, bytes);
    for (size_t left = bytes, made = 0; NULL != record && 0 != left;) {
        const osc_rdma_run_t run = next_run(&cursor, &left);
        for (size_t i = 0; i < run.count; i++, made++) {
            record->spans[made].low = run.address + i * (uint64_t) run.stride;
            record->spans[made].high = record->spans[made].low + run.length;
        }
    }
    return record;
}

void osc_rdma_record_free(osc_rdma_budget_t *budget, osc_rdma_record_t *record)
{
    if (NULL != record) {
        osc_rdma_budget_free(budget, record, osc_rdma_record_bytes(record->count));
    }
}

osc_rdma_span_t osc_rdma_record_bounds(const osc_rdma_record_t *record)
{
    osc_rdma_span_t bounds = {.low = UINT64_MAX};
    for (size_t i = 0; i < record->count; i++) {
        bounds.low = osc_rdma_min(bounds.low, record->spans[i].low);
        bounds.high = osc_rdma_max(bounds.high, record->spans[i].high);
    }
    return bounds;
}

uint64_t osc_rdma_record_digest(const osc_rdma_record_t *record, uint64_t base)
{
    osc_rdma_digest_t digest = {0};
    for (const osc_rdma_span_t *span = record->spans; span < record->spans + record->count;
         span++) {
        osc_rdma_digest_add(&digest, (const void *) (base + span->low), span->high - span->low);
    }
    return osc_rdma_digest_end(&digest);
}

void osc_rdma_index_enter(osc_rdma_index_t *index, osc_rdma_record_t *record,
                          osc_rdma_overlap_fn_t *on_overlap, void *data)
{
    const unsigned first_use = osc_rdma_record_writes(record) ? OSC_RDMA_READS : OSC_RDMA_WRITES;
    osc_rdma_span_t *met[MOST_MET];
    for (osc_rdma_span_t *span = record->spans; span < record->spans + record->count; span++) {
        for (unsigned use = first_use; use < OSC_RDMA_USES; use++) {
            const size_t count = osc_rdma_spans_find(index->trees[use], span, met, MOST_MET);
            for (size_t i = 0; i < count; i++) {
                on_overlap(met[i], span, data);
            }
        }
        osc_rdma_spans_insert(&index->trees[record->facts.use], span);
    }
}

void osc_rdma_index_leave(osc_rdma_index_t *index, const osc_rdma_record_t *record)
{
    for (size_t i = 0; i < record->count; i++) {
        osc_rdma_spans_remove(&index->trees[record->facts.use], &record->spans[i]);
    }
}

bool osc_rdma_index_overwrites(const osc_rdma_index_t *index, const osc_rdma_record_t *record)
{
    osc_rdma_span_t *met[2];
    for (const osc_rdma_span_t *span = record->spans; span < record->spans + record->count;
         span++) {
        for (unsigned use = OSC_RDMA_WRITES; use < OSC_RDMA_USES; use++) {
            const size_t count
                = osc_rdma_spans_find(index->trees[use], span, met, OSC_RDMA_LENGTH(met));
            if (count > 1 || (1 == count && span != met[0])) {
                return true;
            }
        }
    }
    return false;
}
