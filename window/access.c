/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes a communication call from its checks to its endpoint. */
#include "window/access.h"

#include "observe/observe.h"
#include "osc_rdma_lock.h"
#include "protocol/mapped.h"
#include "sync/sync.h"
#include "window/error.h"
#include "window/lenient.h"
#include "window/request.h"

int osc_rdma_hand_over(osc_rdma_peer_t *peer, const osc_rdma_region_t *region,
                       const osc_rdma_access_t *access)
{
    osc_rdma_endpoint_t *endpoint = peer->endpoint;
    if (NULL != region) {
        /* An access that lay across two regions may still be queued. */
        osc_rdma_peer_flush(peer, OSC_RDMA_REMOTE);
        osc_rdma_mapped_access(peer, access, (uintptr_t) region->mapped - region->extent.base);
        return OMPI_SUCCESS;
    }
    if (NULL != access->reduction.element) {
        return endpoint->ops->accumulate(endpoint, access);
    }
    return access->fetches ? endpoint->ops->get(endpoint, access)
                           : endpoint->ops->put(endpoint, access);
}

static int start_request(osc_rdma_peer_t *peer, osc_rdma_kind_t kind, osc_rdma_access_t *access,
                         ompi_request_t **request)
{
    osc_rdma_window_t *window = osc_rdma_window_with(peer->context);
    /* A wait for a request cannot take a deferred lock again. */
    if (access->fetches && OSC_RDMA_EXCLUSIVE == peer->epoch.mode
        && NULL != peer->endpoint->ops->await_lock) {
        peer->endpoint->ops->await_lock(peer->endpoint);
    }
    access->completion = osc_rdma_request_new(window);
    if (NULL == access->completion) {
        return OMPI_ERR_OUT_OF_RESOURCE;
    }
    const int status = osc_rdma_hand_over(peer, NULL, access);
    if (OMPI_SUCCESS != status) {
        osc_rdma_request_abandon(access->completion);
        return status;
    }
    if (osc_rdma_request_needs_departure(peer, kind)) {
        osc_rdma_peer_flush(peer, OSC_RDMA_DEPARTED);
    }
    *request = osc_rdma_request_hand_out(access->completion);
    osc_rdma_light_fence(); /* a wait for a finished request orders nothing */
    if (access->fetches && OSC_RDMA_FINISHED_REQUEST == *request) {
        osc_rdma_tick(window);
    }
    return status;
}

int osc_rdma_issue_request(osc_rdma_peer_t *peer, osc_rdma_kind_t kind, osc_rdma_access_t *access,
                           const char *call, ompi_request_t **request)
{
    const int status = start_request(peer, kind, access, request);
    return OMPI_SUCCESS == status
               ? status
               : osc_rdma_failed(osc_rdma_window_with(peer->context), status, call, peer->rank);
}

/* For a call that is complete locally when this returns. */
static OSC_RDMA_OUT_OF_LINE int issue_and_complete(osc_rdma_window_t *window,
                                                   const osc_rdma_call_t *call,
                                                   const osc_rdma_checked_t *checked,
                                                   const osc_rdma_access_t *access)
{
    osc_rdma_peer_t *peer = checked->peer;
    const int status = osc_rdma_needs_staging(window, access)
                           ? osc_rdma_hand_over_staged(peer, checked->region, access)
                           : osc_rdma_hand_over(peer, checked->region, access);
    osc_rdma_peer_flush(peer,
                        NULL != call->request ? osc_rdma_local_scope(window) : OSC_RDMA_LOCAL);
    osc_rdma_light_fence();
    osc_rdma_tick(window);
    return OMPI_SUCCESS == status ? status
                                  : osc_rdma_failed(window, status, call->name, call->rank);
}

static osc_rdma_buffer_t buffer_of(const osc_rdma_argument_t *argument)
{
    return osc_rdma_buffer((uintptr_t) argument->address, (size_t) argument->count, argument->type);
}

/* With fewer operands than targets the rest are only read. Reading all first is simpler. */
static OSC_RDMA_COLD int fetch_whole_target(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                                            const osc_rdma_checked_t *checked)
{
    osc_rdma_access_t whole = checked->access;
    whole.bytes = checked->target_bytes;
    whole.reduction.op = OSC_RDMA_OP_NO_OP;
    return issue_and_complete(window, call, checked, &whole);
}

int osc_rdma_start_access(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                          osc_rdma_checked_t *checked)
{
    _Alignas(OSC_RDMA_LARGEST_COMPARED) char operands[2 * OSC_RDMA_LARGEST_COMPARED];
    osc_rdma_access_t access;
    int status = OMPI_SUCCESS;
    if ((checked->access.fetches = osc_rdma_call_fetches(call))) {
        checked->access.result = buffer_of(&call->result);
        if (OPAL_UNLIKELY(checked->access.bytes != checked->target_bytes)) {
            status = fetch_whole_target(window, call, checked);
        }
    }
    access = checked->access;
    if (OMPI_SUCCESS != status || 0 == access.bytes) {
        return status;
    }
    if (OSC_RDMA_COMPARE_AND_SWAP == call->kind) {
        access.origin.address = (uintptr_t) operands;
        if (OMPI_SUCCESS
                != (status = osc_rdma_read_element(operands, call->origin.address, access.bytes))
            || OMPI_SUCCESS
                   != (status = osc_rdma_read_element(operands + access.bytes, call->compare,
                                                      access.bytes))) {
            return osc_rdma_failed(window, status, call->name, call->rank);
        }
    } else if (osc_rdma_call_reads_origin(call)) {
        access.origin = buffer_of(&call->origin);
    }
    return NULL != checked->region || osc_rdma_needs_staging(window, &access)
               ? issue_and_complete(window, call, checked, &access)
               : osc_rdma_issue(checked->peer, call->kind, &access, call->name, call->request);
}

int osc_rdma_perform(ompi_win_t *win, const osc_rdma_call_t *call)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_checked_t checked;
    osc_rdma_note_call(call->name);
    if (OPAL_UNLIKELY(window->observed)) {
        osc_rdma_observe_entry();
    }
    int status = osc_rdma_check(window, call, &checked);
    if (OMPI_SUCCESS != status) {
        return status;
    }
    if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_FENCED)) {
        (void) osc_rdma_try_event(window, OSC_RDMA_ON_FIRST_ACCESS);
    } else if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCKING_ALL)
               && 0 != checked.target_bytes) {
        osc_rdma_lock_on_demand(window, checked.peer);
    }
    if (NULL != call->request) {
        *call->request = OSC_RDMA_FINISHED_REQUEST;
    }
    if (OPAL_UNLIKELY(window->observed)) {
        status = osc_rdma_observe_access(window, call, &checked);
    } else if (0 != checked.target_bytes) {
        status = osc_rdma_start_access(window, call, &checked);
    }
    if (NULL != checked.region) {
        osc_rdma_region_release(checked.region);
    }
    return status;
}
