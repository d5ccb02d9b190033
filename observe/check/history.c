/* SPDX-License-Identifier: BSD-3-Clause */
/* At a target: compares the records of different origins. Each origin has compared its own. */
#include "observe/check/checker.h"

/* Sweeps take a twentieth of the time at most, unless memory is short. */
enum { REST_PER_SWEEP = 20 };

/* The start or the end of the time when a record was pending. */
typedef struct {
    uint64_t time;
    bool is_start;
    osc_rdma_record_t *record;
} event_t;

static void on_overlap(const osc_rdma_span_t *earlier, const osc_rdma_span_t *later, void *data)
{
    osc_rdma_checker_t *checker = data;
    if (earlier->record->facts.origin != later->record->facts.origin) {
        osc_rdma_judge_overlap(checker, checker->window->context.rank, earlier, later);
    }
}

static bool may_meet_others(const osc_rdma_record_t *record)
{
    return OSC_RDMA_IN_SHARED_LOCK == record->facts.epoch
           && record->facts.issued < record->facts.pending_until;
}

void osc_rdma_history_add(osc_rdma_checker_t *checker, osc_rdma_record_t *record)
{
    osc_rdma_stores_consider(checker, record);
    opal_list_append(osc_rdma_record_is_passive(record) ? &checker->history : &checker->epoch,
                     &record->item);
    if (may_meet_others(record)) {
        checker->earliest_new = osc_rdma_min(checker->earliest_new, record->facts.issued);
        if (record->facts.issued < checker->horizon) {
            osc_rdma_budget_complain();
        }
    }
}

static int by_time(const void *first, const void *second)
{
    const event_t *one = first;
    const event_t *other = second;
    return one->time != other->time ? (one->time > other->time) - (one->time < other->time)
                                    : one->is_start - other->is_start;
}

/* Of the records that a new one may have met. None if they are all from one origin. */
static size_t list_events(osc_rdma_checker_t *checker, event_t *events)
{
    osc_rdma_record_t *record;
    size_t count = 0;
    bool has_several_origins = false;
    OPAL_LIST_FOREACH (record, &checker->history, osc_rdma_record_t) {
        if (may_meet_others(record) && record->facts.pending_until > checker->earliest_new) {
            events[count++] = (event_t){record->facts.issued, true, record};
            events[count++] = (event_t){record->facts.pending_until, false, record};
            has_several_origins |= record->facts.origin != events[0].record->facts.origin;
        }
    }
    return has_several_origins ? count : 0;
}

void osc_rdma_history_sweep(osc_rdma_checker_t *checker)
{
    const uint64_t began = osc_rdma_nanoseconds();
    osc_rdma_index_t pending = {0};
    if (UINT64_MAX == checker->earliest_new) {
        return;
    }
    event_t *events = malloc(2 * opal_list_get_size(&checker->history) * sizeof *events);
    if (NULL == events) {
        osc_rdma_budget_complain();
        return;
    }
    const size_t count = list_events(checker, events);
    qsort(events, count, sizeof *events, by_time);
    for (const event_t *event = events; event < events + count; event++) {
        event->is_start ? osc_rdma_index_enter(&pending, event->record, on_overlap, checker)
                        : osc_rdma_index_leave(&pending, event->record);
    }
    free(events);
    checker->earliest_new = UINT64_MAX;
    const uint64_t now = osc_rdma_nanoseconds();
    checker->next_sweep = now + REST_PER_SWEEP * (now - began);
}

static void drop_all(opal_list_t *records)
{
    for (opal_list_item_t *item; NULL != (item = opal_list_remove_first(records));) {
        osc_rdma_record_free(&osc_rdma_target_budget, (osc_rdma_record_t *) item);
    }
}

void osc_rdma_history_forget_older_half(osc_rdma_checker_t *checker)
{
    osc_rdma_history_sweep(checker);
    checker->earliest_new = UINT64_MAX;
    for (size_t left = (opal_list_get_size(&checker->history) + 1) / 2; left > 0; left--) {
        osc_rdma_record_t *record = (osc_rdma_record_t *) opal_list_remove_first(&checker->history);
        const osc_rdma_facts_t *facts = &record->facts;
        checker->horizon = osc_rdma_max(
            checker->horizon, UINT64_MAX != facts->landed ? facts->landed : facts->pending_until);
        osc_rdma_record_free(&osc_rdma_target_budget, record);
    }
}

void osc_rdma_history_end_epoch(osc_rdma_checker_t *checker)
{
    osc_rdma_index_t index = {0};
    osc_rdma_record_t *record;
    OPAL_LIST_FOREACH (record, &checker->epoch, osc_rdma_record_t) {
        osc_rdma_index_enter(&index, record, on_overlap, checker);
    }
    OPAL_LIST_FOREACH (record, &checker->epoch, osc_rdma_record_t) {
        if ((record->facts.has_before || record->facts.has_after)
            && !osc_rdma_index_overwrites(&index, record)) {
            osc_rdma_stores_judge(checker, record);
        }
    }
    osc_rdma_stores_end_epoch(checker);
    drop_all(&checker->epoch);
}

void osc_rdma_history_end(osc_rdma_checker_t *checker)
{
    osc_rdma_history_end_epoch(checker);
    osc_rdma_history_sweep(checker);
    osc_rdma_stores_report_suspects(checker);
    drop_all(&checker->history);
    checker->earliest_new = UINT64_MAX;
    checker->horizon = 0;
}
