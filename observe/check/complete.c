/* SPDX-License-Identifier: BSD-3-Clause */
/* The completion of calls, as MPI defines it: what a transport has done earlier does not count. */
#include "observe/check/digest.h"
#include "observe/check/finding.h"
#include "observe/check/pace.h"

void osc_rdma_operation_free(osc_rdma_operation_t *operation)
{
    for (size_t i = 0; i < OSC_RDMA_MOST_PROBED; i++) {
        if (operation == operation->checker->probed[i]) {
            operation->checker->probed[i] = NULL;
        }
    }
    osc_rdma_tracker_detach(operation);
    osc_rdma_buffers_free(operation);
    osc_rdma_record_free(&osc_rdma_origin_budget, operation->record);
    osc_rdma_budget_free(&osc_rdma_origin_budget, operation, sizeof *operation);
}

/* Another rank may see an atomic update, and act on it, before the flush that follows has returned.
 * So one counts as pending after it has left only while the program does something else. */
static uint64_t pending_until(const osc_rdma_operation_t *operation, uint64_t now)
{
    return OSC_RDMA_WRITES_ATOMICALLY == operation->record->facts.use
               ? osc_rdma_max(operation->handed_over, osc_rdma_pace_interlude())
               : now;
}

static void retire(osc_rdma_operation_t *operation, bool has_landed)
{
    osc_rdma_checker_t *checker = operation->checker;
    osc_rdma_record_t *record = operation->record;
    osc_rdma_facts_t *facts = &record->facts;
    const uint64_t now = osc_rdma_nanoseconds();
    facts->earliest = osc_rdma_at_earliest(checker, operation->began);
    facts->issued = osc_rdma_at_latest(checker, operation->began);
    facts->pending_until = osc_rdma_at_earliest(checker, pending_until(operation, now));
    facts->landed = has_landed ? osc_rdma_at_latest(checker, now) : UINT64_MAX;
    facts->heard = osc_rdma_at_latest(checker, operation->heard);
    osc_rdma_index_leave(&operation->target->index, record);
    osc_rdma_log_add(checker, operation->target, record);
    osc_rdma_operation_free(operation);
}

static void release_buffers(osc_rdma_operation_t *operation)
{
    osc_rdma_facts_t *facts = &operation->record->facts;
    const osc_rdma_record_t *operand = operation->buffers[OSC_RDMA_OPERAND].record;
    osc_rdma_buffers_deliver(operation);
    if (NULL != operand && operand->is_disturbed) {
        facts->has_after = facts->was_changed = false;
    }
    if (NULL != operation->result && !osc_rdma_record_writes(operation->record)
        && !osc_rdma_record_is_passive(operation->record) && !facts->has_after) {
        facts->before = facts->after = osc_rdma_digest_of(operation->result, operation->bytes);
        facts->has_before = facts->has_after = true;
    }
    osc_rdma_tracker_detach(operation);
    osc_rdma_buffers_free(operation);
    opal_list_remove_item(&operation->target->using_buffers, &operation->item);
}

/* A call whose result is there has been carried out at its target. */
void osc_rdma_complete_locally(osc_rdma_operation_t *operation)
{
    release_buffers(operation);
    if (operation->fetches) {
        retire(operation, !osc_rdma_record_writes(operation->record));
    } else {
        opal_list_append(&operation->target->travelling, &operation->item);
    }
}

static void complete_at(osc_rdma_checker_t *checker, osc_rdma_target_t *target, uint64_t last,
                        bool remotely)
{
    osc_rdma_operation_t *operation;
    osc_rdma_operation_t *next;
    if (remotely) {
        OPAL_LIST_FOREACH_SAFE (operation, next, &target->travelling, osc_rdma_operation_t) {
            if (operation->serial <= last) {
                opal_list_remove_item(&target->travelling, &operation->item);
                retire(operation, true);
            }
        }
    }
    OPAL_LIST_FOREACH_SAFE (operation, next, &target->using_buffers, osc_rdma_operation_t) {
        if (operation->serial <= last && remotely) {
            release_buffers(operation);
            retire(operation, true);
        } else if (operation->serial <= last) {
            osc_rdma_complete_locally(operation);
        }
    }
    if (target->is_busy && opal_list_is_empty(&target->using_buffers)
        && opal_list_is_empty(&target->travelling)) {
        target->is_busy = false;
        opal_list_remove_item(&checker->busy, &target->item);
    }
}

void osc_rdma_complete_operations(osc_rdma_checker_t *checker, int rank, bool remotely)
{
    const osc_rdma_scope_t scope = remotely ? OSC_RDMA_REMOTE : OSC_RDMA_LOCAL;
    const bool for_all = OSC_RDMA_ALL_TARGETS == rank;
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    osc_rdma_target_t *target = for_all ? NULL : checker->targets[rank];
    const bool has_work
        = for_all ? !opal_list_is_empty(&checker->busy) : NULL != target && target->is_busy;
    const uint64_t last = checker->serial;
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    if (!has_work) {
        return;
    }
    for_all ? osc_rdma_context_flush(&checker->window->context, scope)
            : osc_rdma_peer_flush(target->peer, scope);
    osc_rdma_probe_again(checker, rank);

    osc_rdma_thread_lock(&osc_rdma_check_lock);
    if (for_all) {
        osc_rdma_target_t *next;
        OPAL_LIST_FOREACH_SAFE (target, next, &checker->busy, osc_rdma_target_t) {
            complete_at(checker, target, last, remotely);
        }
    } else {
        complete_at(checker, target, last, remotely);
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    osc_rdma_findings_settle();
}

void osc_rdma_abandon_operations(osc_rdma_checker_t *checker)
{
    for (osc_rdma_target_t *target;
         NULL != (target = (osc_rdma_target_t *) opal_list_remove_first(&checker->busy));) {
        opal_list_join(&target->travelling, opal_list_get_end(&target->travelling),
                       &target->using_buffers);
        for (opal_list_item_t *item;
             NULL != (item = opal_list_remove_first(&target->travelling));) {
            osc_rdma_operation_free((osc_rdma_operation_t *) item);
        }
        target->index = (osc_rdma_index_t){0};
        target->is_busy = false;
    }
}
