/* SPDX-License-Identifier: BSD-3-Clause */
/* The general way of every communication call: its checks, in order, and then its path. */
#include "osc_rdma_access.h"

#include <inttypes.h>

#include "ompi/request/request.h"
#include "path/dynamic.h"

enum { LARGEST_COMPARED = 16 };

static bool is_update(const osc_rdma_call_t *call)
{
    return call->kind >= OSC_RDMA_ACCUMULATE;
}

static bool reads_origin(const osc_rdma_call_t *call)
{
    return OSC_RDMA_GET != call->kind && MPI_NO_OP != call->op;
}

static bool writes_result(const osc_rdma_call_t *call)
{
    return OSC_RDMA_PUT != call->kind && OSC_RDMA_ACCUMULATE != call->kind;
}

static int check_epoch(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                       const osc_rdma_peer_t *peer)
{
    const osc_rdma_epoch_t epoch = OSC_RDMA_LOAD(&window->epoch);
    if (OSC_RDMA_AFTER_FENCE == epoch || OSC_RDMA_FENCE_EPOCH == epoch
        || OSC_RDMA_LOCK_ALL_EPOCH == epoch || OSC_RDMA_LOAD(&peer->epoch.open)) {
        return OMPI_SUCCESS;
    }
    return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                           "no access epoch includes target %d", call->rank);
}

/* Once the call is known to be good. */
static void use_epoch(osc_rdma_window_t *window, osc_rdma_peer_t *peer)
{
    const osc_rdma_epoch_t epoch = OSC_RDMA_LOAD(&window->epoch);
    if (OSC_RDMA_AFTER_FENCE == epoch) {
        OSC_RDMA_STORE(&window->epoch, OSC_RDMA_FENCE_EPOCH);
        OSC_RDMA_STORE(&window->open_to_all, true);
    } else if (OSC_RDMA_LOCK_ALL_EPOCH == epoch) {
        osc_rdma_lock_on_demand(window, peer);
    }
}

static bool size_of(const osc_rdma_argument_t *argument, size_t *bytes)
{
    return !__builtin_mul_overflow((size_t) argument->count, argument->type->super.size, bytes)
           && *bytes <= INT64_MAX;
}

static int check_size(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                      const osc_rdma_argument_t *side, size_t target_bytes)
{
    const char *name = side == &call->result && OSC_RDMA_GET != call->kind ? "result" : "origin";
    size_t bytes = 0;
    if (side->count < 0) {
        return osc_rdma_misuse(window, MPI_ERR_COUNT, call->name, "the %s count is negative", name);
    }
    if (NULL == side->type || MPI_DATATYPE_NULL == side->type
        || !ompi_datatype_is_committed(side->type)) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the %s datatype is null or not committed", name);
    }
    if (!size_of(side, &bytes) || bytes != target_bytes) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the %s has %zu bytes, but target %d has %zu", name, bytes,
                               call->rank, target_bytes);
    }
    return OMPI_SUCCESS;
}

static int check_sizes(const osc_rdma_window_t *window, const osc_rdma_call_t *call, size_t *bytes)
{
    if (!size_of(&call->target, bytes)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                               "the size at target %d overflows", call->rank);
    }
    const int status
        = reads_origin(call) ? check_size(window, call, &call->origin, *bytes) : OMPI_SUCCESS;
    return OMPI_SUCCESS == status && writes_result(call)
               ? check_size(window, call, &call->result, *bytes)
               : status;
}

static int check_reduction(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                           osc_rdma_reduction_t *reduction)
{
    ompi_datatype_t *type = call->target.type;
    const bool compares = OSC_RDMA_COMPARE_AND_SWAP == call->kind;
    if (!compares
        && (NULL == call->op || MPI_OP_NULL == call->op || !ompi_op_is_intrinsic(call->op))) {
        return osc_rdma_misuse(window, MPI_ERR_OP, call->name,
                               "the operation is not a predefined one");
    }
    if (call->kind >= OSC_RDMA_FETCH_AND_OP && !ompi_datatype_is_predefined(type)) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the datatype is not a predefined one");
    }
    reduction->op = compares ? OSC_RDMA_OP_COMPARE_SWAP : (osc_rdma_op_t) call->op->o_f_to_c_index;
    reduction->element = osc_rdma_element_of(type);
    if (NULL == reduction->element && (MPI_REPLACE == call->op || MPI_NO_OP == call->op)) {
        reduction->element = osc_rdma_element_named(MPI_BYTE);
    }
    if (NULL == reduction->element) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the datatype at target %d mixes basic types", call->rank);
    }
    if (!osc_rdma_element_allows(reduction->element, reduction->op)) {
        return osc_rdma_misuse(
            window, compares ? MPI_ERR_TYPE : MPI_ERR_OP, call->name, "%s is not defined on %s",
            compares ? "compare-and-swap" : call->op->o_name, reduction->element->type->name);
    }
    return OMPI_SUCCESS;
}

/* The bindings compare the basic types of origin and target only, and not for every op. */
static int check_element(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                         const osc_rdma_argument_t *side, const osc_rdma_element_t *element)
{
    const osc_rdma_element_t *theirs
        = side->type == call->target.type ? element : osc_rdma_element_of(side->type);
    if (1 == element->size || (NULL != theirs && theirs->size == element->size)) {
        return OMPI_SUCCESS;
    }
    return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                           "target %d has elements of %s, which the other side has not", call->rank,
                           element->type->name);
}

static int check_update(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                        osc_rdma_reduction_t *reduction)
{
    int status = check_reduction(window, call, reduction);
    if (OMPI_SUCCESS == status && reads_origin(call)) {
        status = check_element(window, call, &call->origin, reduction->element);
    }
    if (OMPI_SUCCESS == status && writes_result(call)) {
        status = check_element(window, call, &call->result, reduction->element);
    }
    return status;
}

static int check_range(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                       osc_rdma_peer_t *peer, osc_rdma_access_t *access)
{
    int64_t offset;
    int64_t low;
    int64_t high;
    const osc_rdma_buffer_t target
        = osc_rdma_buffer(0, (size_t) call->target.count, call->target.type);
    if (__builtin_mul_overflow(call->disp, peer->disp_unit, &offset)
        || __builtin_add_overflow(offset, (int64_t) target.address, &offset)
        || !osc_rdma_buffer_bounds(&target, access->bytes, &low, &high)
        || __builtin_add_overflow(offset, low, &low)
        || __builtin_add_overflow(offset, high, &high)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                               "displacement %td overflows at target %d, whose unit is %" PRId64
                               " bytes",
                               call->disp, call->rank, peer->disp_unit);
    }
    access->target = target;
    access->target.address = (uint64_t) offset;

    if (!window->domain.dynamic) {
        return low >= 0 && (uint64_t) high <= peer->size
                   ? OMPI_SUCCESS
                   : osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                                     "bytes %" PRId64 " to %" PRId64 " reach outside the %" PRIu64
                                     " bytes of target %d",
                                     low, high - 1, peer->size, call->rank);
    }
    const int status = osc_rdma_dynamic_check(
        peer, access, (osc_rdma_extent_t){(uint64_t) low, (uint64_t) high - (uint64_t) low});
    if (OMPI_ERR_RMA_RANGE == status) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                               "bytes %#" PRIx64 " to %#" PRIx64
                               " reach outside what target %d has attached",
                               low, high - 1, call->rank);
    }
    return OMPI_SUCCESS == status ? status
                                  : osc_rdma_failed(window, status, call->name, call->rank);
}

static osc_rdma_buffer_t buffer_of(const osc_rdma_argument_t *argument)
{
    return osc_rdma_buffer((uintptr_t) argument->address, (size_t) argument->count, argument->type);
}

static void count(osc_rdma_window_t *window, osc_rdma_kind_t kind, const osc_rdma_access_t *access)
{
    osc_rdma_thread_add(&window->counters.operations[kind], 1);
    osc_rdma_thread_add(&window->counters.bytes[kind], (int64_t) access->bytes);
    if (kind >= OSC_RDMA_ACCUMULATE && 0 != access->bytes) {
        osc_rdma_thread_add(&window->counters.array_updates,
                            access->bytes > access->reduction.element->size);
        osc_rdma_thread_add(&window->domain.counters.locked_updates, !window->domain.lock_free);
    }
}

int osc_rdma_issue(osc_rdma_peer_t *peer, osc_rdma_kind_t kind, const osc_rdma_access_t *access)
{
    if (OSC_RDMA_PUT == kind) {
        return peer->path->put(peer, access);
    }
    return OSC_RDMA_GET == kind ? peer->path->get(peer, access) : peer->path->update(peer, access);
}

static int start(osc_rdma_window_t *window, const osc_rdma_call_t *call, osc_rdma_peer_t *peer,
                 osc_rdma_access_t access)
{
    _Alignas(LARGEST_COMPARED) char operands[2 * LARGEST_COMPARED];
    int status = OMPI_SUCCESS;
    access.fetches = writes_result(call);
    if (access.fetches) {
        access.result = buffer_of(&call->result);
    }
    if (OSC_RDMA_COMPARE_AND_SWAP == call->kind) {
        access.origin.address = (uintptr_t) operands;
        status = osc_rdma_read_element(operands, call->origin.address, access.bytes);
        if (OMPI_SUCCESS == status) {
            status = osc_rdma_read_element(operands + access.bytes, call->compare, access.bytes);
        }
    } else if (reads_origin(call)) {
        access.origin = buffer_of(&call->origin);
    }
    if (OMPI_SUCCESS != status) {
        return status;
    }
    return window->has_accelerator ? osc_rdma_issue_staged(peer, call->kind, &access)
                                   : osc_rdma_issue(peer, call->kind, &access);
}

static int start_with_request(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                              osc_rdma_peer_t *peer, osc_rdma_access_t access)
{
    access.completion = osc_rdma_request_new(window->win);
    if (NULL == access.completion) {
        return OMPI_ERR_OUT_OF_RESOURCE;
    }
    const int status = 0 != access.bytes ? start(window, call, peer, access) : OMPI_SUCCESS;
    if (OMPI_SUCCESS == status) {
        osc_rdma_request_hand_out(access.completion, call->request);
    } else {
        osc_rdma_request_abandon(access.completion);
    }
    return status;
}

static int check(osc_rdma_window_t *window, const osc_rdma_call_t *call, osc_rdma_peer_t *peer,
                 osc_rdma_access_t *access)
{
    int status = check_epoch(window, call, peer);
    if (OMPI_SUCCESS == status) {
        status = check_sizes(window, call, &access->bytes);
    }
    if (OMPI_SUCCESS != status || 0 == access->bytes) {
        return status;
    }
    if (is_update(call)) {
        status = check_update(window, call, &access->reduction);
    }
    return OMPI_SUCCESS == status ? check_range(window, call, peer, access) : status;
}

int osc_rdma_perform(ompi_win_t *win, const osc_rdma_call_t *call)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_access_t access;
    osc_rdma_access_of_block(&access, 0, NULL, NULL, 0);
    (void) osc_rdma_enter(window, call->name);
    osc_rdma_peer_t *peer = osc_rdma_peer(&window->domain, call->rank);
    if (NULL == peer) {
        return osc_rdma_out_of_memory(window, call->name);
    }
    int status = check(window, call, peer, &access);
    if (OMPI_SUCCESS != status) {
        return status;
    }

    use_epoch(window, peer);
    if (window->observed) {
        count(window, call->kind, &access);
    }
    if (NULL != call->request) {
        status = start_with_request(window, call, peer, access);
    } else if (0 != access.bytes) {
        status = start(window, call, peer, access);
    }
    if (writes_result(call) && peer->direct_data) {
        osc_rdma_tick(window);
    }
    return OMPI_SUCCESS == status ? status
                                  : osc_rdma_failed(window, status, call->name, call->rank);
}
