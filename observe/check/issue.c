/* SPDX-License-Identifier: BSD-3-Clause */
/* A communication call on a checked window. */
#include "compat/runtime.h"
#include "observe/check/finding.h"
#include "observe/check/mail.h"
#include "observe/check/pace.h"
#include "osc_rdma_lock.h"

osc_rdma_target_t *osc_rdma_target_for(osc_rdma_checker_t *checker, osc_rdma_peer_t *peer)
{
    osc_rdma_target_t *target = checker->targets[peer->rank];
    if (NULL == target) {
        target = checker->targets[peer->rank] = osc_rdma_essential(calloc(1, sizeof *target));
        target->peer = peer;
        OBJ_CONSTRUCT(&target->item, opal_list_item_t);
        OBJ_CONSTRUCT(&target->mail_item, opal_list_item_t);
        OBJ_CONSTRUCT(&target->using_buffers, opal_list_t);
        OBJ_CONSTRUCT(&target->travelling, opal_list_t);
        OBJ_CONSTRUCT(&target->letters, opal_list_t);
    }
    return target;
}

static bool is_in_an_epoch(const osc_rdma_window_t *window, const osc_rdma_peer_t *peer)
{
    return osc_rdma_epoch_is(&window->epochs, OSC_RDMA_FENCE | OSC_RDMA_LOCK_ALL)
           || OSC_RDMA_LOAD(&peer->epoch.open);
}

/* With MPI_MODE_NOCHECK an exclusive lock keeps nobody out. */
static osc_rdma_epoch_kind_t epoch_of(const osc_rdma_window_t *window, const osc_rdma_peer_t *peer)
{
    if (!osc_rdma_epoch_is(&window->epochs, OSC_RDMA_PASSIVE)) {
        return osc_rdma_epoch_is(&window->epochs, OSC_RDMA_START) ? OSC_RDMA_IN_START
                                                                  : OSC_RDMA_IN_FENCE;
    }
    return OSC_RDMA_EXCLUSIVE == peer->epoch.mode && !peer->epoch.unchecked
               ? OSC_RDMA_IN_EXCLUSIVE_LOCK
               : OSC_RDMA_IN_SHARED_LOCK;
}

static void describe(osc_rdma_facts_t *facts, const osc_rdma_call_t *call,
                     const osc_rdma_checked_t *checked)
{
    const osc_rdma_reduction_t *reduction = &checked->access.reduction;
    const bool writes = osc_rdma_call_reads_origin(call);
    facts->origin = checked->peer->context->rank;
    facts->epoch = (uint8_t) epoch_of(osc_rdma_window_with(checked->peer->context), checked->peer);
    facts->use = writes ? OSC_RDMA_WRITES : OSC_RDMA_READS;
    if (NULL != reduction->element) {
        facts->use = writes ? OSC_RDMA_WRITES_ATOMICALLY : OSC_RDMA_READS_ATOMICALLY;
        facts->op = (uint8_t) reduction->op;
        facts->element_size = reduction->element->size;
        facts->element_number = reduction->element->number;
    }
}

static void on_overlap(const osc_rdma_span_t *earlier, const osc_rdma_span_t *later, void *data)
{
    const osc_rdma_operation_t *operation = data;
    osc_rdma_judge_overlap(operation->checker, operation->target->peer->rank, earlier, later);
}

/* NULL if there is no room. */
static osc_rdma_operation_t *record_call(osc_rdma_checker_t *checker, osc_rdma_site_t *site,
                                         const osc_rdma_call_t *call,
                                         const osc_rdma_checked_t *checked)
{
    osc_rdma_operation_t *operation
        = osc_rdma_budget_allocate(&osc_rdma_origin_budget, sizeof *operation);
    if (NULL == operation) {
        return NULL;
    }
    *operation = (osc_rdma_operation_t){
        .checker = checker,
        .target = osc_rdma_target_for(checker, checked->peer),
        .element = checked->access.reduction.element,
        .thread = osc_rdma_this_thread(),
        .fetches = osc_rdma_call_fetches(call),
        .bytes = osc_rdma_call_fetches(call) ? checked->target_bytes : checked->access.bytes};
    OBJ_CONSTRUCT(&operation->item, opal_list_item_t);
    operation->record = osc_rdma_record_over(&checked->access.target, operation->bytes);
    if (NULL != operation->record) {
        operation->record->site = site;
        describe(&operation->record->facts, call, checked);
    }
    if (NULL == operation->record || !osc_rdma_buffers_record(operation, call, checked)) {
        osc_rdma_operation_free(operation);
        return NULL;
    }
    osc_rdma_index_enter(&operation->target->index, operation->record, on_overlap, operation);
    osc_rdma_buffers_enter(operation);
    return operation;
}

/* What the target's bytes are before and after, so that a store can be told from the call. */
static int start_probed(osc_rdma_operation_t *operation, const osc_rdma_call_t *call,
                        osc_rdma_checked_t *checked, bool probes)
{
    osc_rdma_record_t *record = operation->record;
    osc_rdma_facts_t *facts = &record->facts;
    const osc_rdma_user_buffer_t *operand = &operation->buffers[OSC_RDMA_OPERAND];
    osc_rdma_call_t redirected = *call;
    if (NULL != operation->result) {
        redirected.result = (osc_rdma_argument_t){operation->result, 1, MPI_BYTE};
    }
    facts->has_before = probes && !osc_rdma_record_is_passive(record)
                        && osc_rdma_probe(operation, &facts->before);
    operation->handed_over = osc_rdma_nanoseconds();
    const int status = osc_rdma_start_access(operation->checker->window, &redirected, checked);
    if (probes || OMPI_SUCCESS != status) {
        osc_rdma_peer_flush(checked->peer, OSC_RDMA_REMOTE);
    }
    if (OSC_RDMA_PUT == call->kind) {
        facts->has_after = operand->is_watched;
        facts->after = operand->digest;
    } else {
        facts->has_after = probes && osc_rdma_probe(operation, &facts->after);
    }
    return status;
}

/* Only now may another thread's flush complete it. */
static void make_pending(osc_rdma_operation_t *operation, ompi_request_t **request, bool is_probed)
{
    osc_rdma_checker_t *checker = operation->checker;
    osc_rdma_target_t *target = operation->target;
    osc_rdma_buffers_poison(operation);
    if (NULL != request) {
        osc_rdma_tracker_attach(operation, request);
    }
    operation->serial = ++checker->serial;
    opal_list_append(&target->using_buffers, &operation->item);
    if (!target->is_busy) {
        target->is_busy = true;
        opal_list_append(&checker->busy, &target->item);
    }
    for (size_t i = 0; i < OSC_RDMA_MOST_PROBED && is_probed; i++) {
        if (NULL == checker->probed[i]) {
            checker->probed[i] = operation;
            break;
        }
    }
}

/* Under shared locks a race shows only while both calls are pending, so pauses lengthen that. */
static int issue(osc_rdma_operation_t *operation, const osc_rdma_call_t *call,
                 osc_rdma_checked_t *checked)
{
    const osc_rdma_record_t *record = operation->record;
    const osc_rdma_effort_t effort = osc_rdma_effort_for(record->site);
    const bool has_company
        = OSC_RDMA_IN_SHARED_LOCK == record->facts.epoch && checked->peer->context->size > 1;
    const uint64_t pause = has_company ? effort.pause : 0;
    osc_rdma_linger(pause);
    const int status = start_probed(operation, call, checked, effort.probes);
    osc_rdma_linger(pause);

    osc_rdma_thread_lock(&osc_rdma_check_lock);
    if (OMPI_SUCCESS == status) {
        make_pending(operation, call->request,
                     effort.probes && record->facts.has_after
                         && osc_rdma_record_is_passive(record));
    } else {
        osc_rdma_log_miss_write(operation->checker, operation->target);
        osc_rdma_index_leave(&operation->target->index, record);
        osc_rdma_operation_free(operation);
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    return status;
}

/* NULL if the call goes unchecked. */
static osc_rdma_operation_t *take_on(osc_rdma_checker_t *checker, const osc_rdma_call_t *call,
                                     const osc_rdma_checked_t *checked)
{
    const bool has_epoch = is_in_an_epoch(checker->window, checked->peer);
    osc_rdma_site_t *site = osc_rdma_site_here(call->name);
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    osc_rdma_operation_t *operation = has_epoch ? record_call(checker, site, call, checked) : NULL;
    if (NULL == operation && has_epoch) {
        osc_rdma_budget_complain();
    }
    if (NULL == operation && osc_rdma_call_reads_origin(call)) {
        osc_rdma_log_miss_write(checker, osc_rdma_target_for(checker, checked->peer));
    }
    osc_rdma_mail_ask_the_time(checker, osc_rdma_nanoseconds());
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    osc_rdma_findings_settle();
    return operation;
}

int osc_rdma_checker_access(osc_rdma_checker_t *checker, const osc_rdma_call_t *call,
                            osc_rdma_checked_t *checked)
{
    const uint64_t began = osc_rdma_pace_enter();
    const uint64_t heard = osc_rdma_pace_heard();
    int status = OMPI_SUCCESS;
    (void) osc_rdma_report_forgiven(checker, call->name);
    osc_rdma_operation_t *operation
        = 0 != checked->target_bytes ? take_on(checker, call, checked) : NULL;
    if (NULL != operation) {
        operation->began = began;
        operation->heard = heard;
        status = issue(operation, call, checked);
    } else if (0 != checked->target_bytes) {
        status = osc_rdma_start_access(checker->window, call, checked);
    }
    osc_rdma_pace_leave(NULL == operation);
    return status;
}
