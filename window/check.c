/* SPDX-License-Identifier: BSD-3-Clause */
/* The checks of a communication call, in order: its epoch, its sizes, its types and its range. */
#include "protocol/region_cache.h"
#include "window/access.h"
#include "window/error.h"
#include "window/lenient.h"

#include <inttypes.h>

static int check_epoch(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                       const osc_rdma_peer_t *peer)
{
    return osc_rdma_epoch_is(&window->epochs, OSC_RDMA_FENCED | OSC_RDMA_FENCE | OSC_RDMA_LOCK_ALL)
                   || OSC_RDMA_LOAD(&peer->epoch.open)
                   || osc_rdma_forgives_epoch(window, call->name)
               ? OMPI_SUCCESS
               : osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                                 "no access epoch includes target %d", call->rank);
}

static bool size_of(const osc_rdma_argument_t *argument, size_t *bytes)
{
    return !__builtin_mul_overflow((size_t) argument->count, argument->type->super.size, bytes)
           && *bytes <= INT64_MAX;
}

/* As with send and receive, the receiving side may name more than is sent. */
static int check_side(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                      const osc_rdma_argument_t *side, size_t target_bytes, size_t *bytes)
{
    const bool receives = side == &call->result;
    const char *name = receives && OSC_RDMA_GET != call->kind ? "result" : "origin";
    if (osc_rdma_count_is_negative(side->count)) {
        return osc_rdma_misuse(window, MPI_ERR_COUNT, call->name, "the %s count is negative", name);
    }
    if (NULL == side->type || MPI_DATATYPE_NULL == side->type
        || !ompi_datatype_is_committed(side->type)) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the %s datatype is null or not committed", name);
    }
    if (!size_of(side, bytes) || (receives ? *bytes < target_bytes : *bytes > target_bytes)) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the %s has %zu bytes, but target %d has %zu", name, *bytes,
                               call->rank, target_bytes);
    }
    return OMPI_SUCCESS;
}

static int check_sizes(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                       osc_rdma_checked_t *checked)
{
    size_t room = 0;
    if (!size_of(&call->target, &checked->target_bytes)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                               "the size at target %d overflows", call->rank);
    }
    checked->access.bytes = checked->target_bytes;
    const int status = osc_rdma_call_reads_origin(call)
                           ? check_side(window, call, &call->origin, checked->target_bytes,
                                        &checked->access.bytes)
                           : OMPI_SUCCESS;
    return OMPI_SUCCESS == status && osc_rdma_call_fetches(call)
               ? check_side(window, call, &call->result, checked->target_bytes, &room)
               : status;
}

static bool only_moves(const osc_rdma_call_t *call)
{
    return MPI_REPLACE == call->op || MPI_NO_OP == call->op;
}

static bool is_one_element(const osc_rdma_window_t *window, ompi_datatype_t *type,
                           const osc_rdma_element_t *element)
{
    return ompi_datatype_is_predefined(type)
           || (osc_rdma_forgives_type(window) && NULL != element
               && type->super.size == element->size && 0 == type->super.true_lb);
}

static int check_reduction(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                           osc_rdma_reduction_t *reduction)
{
    const bool compares = OSC_RDMA_COMPARE_AND_SWAP == call->kind;
    if (!compares
        && (NULL == call->op || MPI_OP_NULL == call->op || !ompi_op_is_intrinsic(call->op))) {
        return osc_rdma_misuse(window, MPI_ERR_OP, call->name,
                               "the operation is not a predefined one");
    }
    reduction->op = compares ? OSC_RDMA_OP_COMPARE_SWAP : (osc_rdma_op_t) call->op->o_f_to_c_index;
    reduction->element = osc_rdma_element_of(call->target.type);
    if (call->kind >= OSC_RDMA_FETCH_AND_OP
        && !is_one_element(window, call->target.type, reduction->element)) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the datatype is not a predefined one");
    }
    if (NULL == reduction->element && only_moves(call)) {
        reduction->element = osc_rdma_element_named(MPI_BYTE);
    }
    if (NULL == reduction->element) {
        return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                               "the datatype at target %d mixes basic types", call->rank);
    }
    if (!osc_rdma_element_allows(reduction->element, reduction->op)
        && !(compares && osc_rdma_forgives_type(window)
             && osc_rdma_element_compares_bitwise(reduction->element))) {
        return osc_rdma_misuse(
            window, compares ? MPI_ERR_TYPE : MPI_ERR_OP, call->name, "%s is not defined on %s",
            compares ? "compare-and-swap" : call->op->o_name, reduction->element->type->name);
    }
    return OMPI_SUCCESS;
}

/* The bindings compare the basic types of origin and target only, and not for every op. */
static int check_element(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                         const osc_rdma_argument_t *side, osc_rdma_reduction_t *reduction)
{
    const osc_rdma_element_t *element = reduction->element;
    const osc_rdma_element_t *theirs
        = side->type == call->target.type ? element : osc_rdma_element_of(side->type);
    if (1 == element->size || (NULL != theirs && theirs->size == element->size)) {
        return OMPI_SUCCESS;
    }
    if (only_moves(call) && osc_rdma_forgives_type(window)) {
        reduction->element = osc_rdma_element_named(MPI_BYTE);
        return OMPI_SUCCESS;
    }
    return osc_rdma_misuse(window, MPI_ERR_TYPE, call->name,
                           "target %d has elements of %s, which the other side has not", call->rank,
                           element->type->name);
}

static int check_accumulate(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                            osc_rdma_access_t *access)
{
    int status = check_reduction(window, call, &access->reduction);
    if (OMPI_SUCCESS == status && osc_rdma_call_reads_origin(call) && 0 != access->bytes) {
        status = check_element(window, call, &call->origin, &access->reduction);
    }
    if (OMPI_SUCCESS == status && osc_rdma_call_fetches(call)) {
        status = check_element(window, call, &call->result, &access->reduction);
    }
    return status;
}

static int check_size(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                      osc_rdma_checked_t *checked, int64_t low, int64_t high)
{
    const osc_rdma_peer_t *peer = checked->peer;
    if (low >= 0 && (uint64_t) high <= peer->size) {
        return OMPI_SUCCESS;
    }
    osc_rdma_peer_t *owner = osc_rdma_forgives_overrun(window, peer, low, high);
    if (NULL == owner) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                               "bytes %" PRId64 " to %" PRId64 " reach outside the %" PRIu64
                               " bytes of target %d",
                               low, high - 1, peer->size, call->rank);
    }
    checked->access.target.address += peer->mapped_base - owner->mapped_base;
    checked->peer = owner;
    return OMPI_SUCCESS;
}

static int check_regions(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                         osc_rdma_checked_t *checked, int64_t low, int64_t high)
{
    osc_rdma_access_t whole = checked->access;
    whole.bytes = checked->target_bytes;
    const int status = osc_rdma_region_cache_check(
        checked->peer, &whole,
        (osc_rdma_extent_t){(uint64_t) low, (uint64_t) high - (uint64_t) low}, &checked->region);
    if (OMPI_ERR_RMA_RANGE == status) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                               "bytes %#" PRIx64 " to %#" PRIx64
                               " reach outside what target %d has attached",
                               low, high - 1, call->rank);
    }
    return OMPI_SUCCESS == status ? status
                                  : osc_rdma_failed(window, status, call->name, call->rank);
}

static int check_range(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                       osc_rdma_checked_t *checked)
{
    const int64_t unit = checked->peer->disp_unit;
    osc_rdma_buffer_t *target = &checked->access.target;
    int64_t offset;
    int64_t low;
    int64_t high;
    *target = osc_rdma_buffer(0, (size_t) call->target.count, call->target.type);
    if (__builtin_mul_overflow(call->disp, unit, &offset)
        || __builtin_add_overflow(offset, (int64_t) target->address, &offset)
        || !osc_rdma_buffer_bounds(target, checked->target_bytes, &low, &high)
        || __builtin_add_overflow(offset, low, &low)
        || __builtin_add_overflow(offset, high, &high)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_RANGE, call->name,
                               "displacement %td overflows at target %d, whose unit is %" PRId64
                               " bytes",
                               call->disp, call->rank, unit);
    }
    target->address = (uint64_t) offset;
    return window->context.dynamic ? check_regions(window, call, checked, low, high)
                                   : check_size(window, call, checked, low, high);
}

int osc_rdma_check(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                   osc_rdma_checked_t *checked)
{
    osc_rdma_access_of_block(&checked->access, 0, NULL, NULL, 0);
    checked->region = NULL;
    checked->peer = osc_rdma_peer(&window->context, call->rank);
    if (NULL == checked->peer) {
        return osc_rdma_out_of_memory(window, call->name);
    }
    int status = check_epoch(window, call, checked->peer);
    status = OMPI_SUCCESS == status ? check_sizes(window, call, checked) : status;
    if (OMPI_SUCCESS != status
        || 0 == (osc_rdma_call_fetches(call) ? checked->target_bytes : checked->access.bytes)) {
        checked->target_bytes = 0;
        return status;
    }
    if (call->kind >= OSC_RDMA_ACCUMULATE) {
        status = check_accumulate(window, call, &checked->access);
    }
    return OMPI_SUCCESS == status ? check_range(window, call, checked) : status;
}
