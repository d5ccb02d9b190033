/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Accumulate, MPI_Get_accumulate, their request forms, and the two single-element atomics. */
#include "window/access.h"
#include "window/request.h"

/* Anything but a predefined op gets a number that no element allows. */
OSC_RDMA_INLINE unsigned number_of(const osc_rdma_call_t *call)
{
    if (OSC_RDMA_COMPARE_AND_SWAP == call->kind) {
        return OSC_RDMA_OP_COMPARE_SWAP;
    }
    return NULL != call->op && MPI_OP_NULL != call->op ? (unsigned) call->op->o_f_to_c_index
                                                       : OSC_RDMA_OPS;
}

OSC_RDMA_INLINE bool is_like_target(const osc_rdma_call_t *call, const osc_rdma_argument_t *side)
{
    return side->type == call->target.type && side->count == call->target.count;
}

OSC_RDMA_INLINE bool has_simple_buffers(const osc_rdma_call_t *call)
{
    if (OSC_RDMA_ACCUMULATE == call->kind) {
        return is_like_target(call, &call->origin);
    }
    return is_like_target(call, &call->result)
           && (MPI_NO_OP == call->op
               || (is_like_target(call, &call->origin)
                   && (OSC_RDMA_COMPARE_AND_SWAP == call->kind
                       || call->origin.address != call->result.address)));
}

static OSC_RDMA_COLD void await_lock(const osc_rdma_peer_t *peer, const char *call)
{
    osc_rdma_note_call(call);
    osc_rdma_accumulate_await_lock(peer);
}

/* For an array of one basic type, laid out alike on every side. False if it is not one. */
OSC_RDMA_INLINE bool accumulate_fast(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                                     int *status)
{
    const bool fetches = OSC_RDMA_ACCUMULATE != call->kind;
    const osc_rdma_reduction_t reduction
        = {osc_rdma_element_named(call->target.type), number_of(call)};
    const size_t bytes = osc_rdma_fast_bytes(call->target.count, call->target.type);
    const void *operand = call->origin.address;
    void *result = (void *) call->result.address;
    uint64_t operands[2];
    uint64_t offset = 0;
    osc_rdma_peer_t *peer = osc_rdma_fast_target(window, call->rank, call->disp, bytes, &offset);
    if (OPAL_UNLIKELY(NULL == peer || NULL == reduction.element
                      || !osc_rdma_element_allows(reduction.element, reduction.op)
                      || !has_simple_buffers(call))) {
        return false;
    }
    if (OSC_RDMA_COMPARE_AND_SWAP == call->kind) {
        if (bytes > sizeof operands[0]) {
            return false;
        }
        osc_rdma_move(operands, operand, bytes);
        osc_rdma_move((char *) operands + bytes, call->compare, bytes);
        operand = operands;
    }
    if (!OSC_RDMA_PEEK(&peer->direct_accumulate)) {
        osc_rdma_access_t access;
        osc_rdma_access_of_block(&access, offset, operand, result, bytes);
        access.reduction = reduction;
        *status = osc_rdma_issue(peer, call->kind, &access, call->name, call->request);
        return true;
    }

    char *target = (char *) (peer->mapped_base + offset);
    if (OPAL_UNLIKELY(!osc_rdma_accumulate_trylock(peer))) {
        await_lock(peer, call->name);
    }
    if (fetches) {
        osc_rdma_move(result, target, bytes);
    }
    osc_rdma_reduce_packed(reduction, target, operand, bytes);
    osc_rdma_accumulate_unlock(peer);
    if (NULL != call->request) {
        *call->request = OSC_RDMA_FINISHED_REQUEST;
        osc_rdma_light_fence();
    }
    if (fetches) {
        osc_rdma_tick(window);
    }
    *status = OMPI_SUCCESS;
    return true;
}

static OSC_RDMA_OUT_OF_LINE int accumulate_otherwise(ompi_win_t *win, const osc_rdma_call_t *call)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    int status;
    return osc_rdma_is_plain_for(window, MPI_NO_OP != call->op ? call->origin.address : NULL,
                                 call->result.address)
                   && (NULL == call->compare || !osc_rdma_accelerator_owns(call->compare))
                   && accumulate_fast(window, call, &status)
               ? status
               : osc_rdma_perform(win, call);
}

/* The copy keeps `call` out of memory unless the slow path is taken. */
OSC_RDMA_INLINE int accumulate(ompi_win_t *win, osc_rdma_call_t call)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    int status;
    if (OPAL_LIKELY(window->plain && accumulate_fast(window, &call, &status))) {
        return status;
    }
    const osc_rdma_call_t copy = call;
    return accumulate_otherwise(win, &copy);
}

int osc_rdma_accumulate(const void *origin, osc_rdma_count_t origin_count,
                        ompi_datatype_t *origin_type, int rank, ptrdiff_t disp,
                        osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_op_t *op,
                        ompi_win_t *win)
{
    return accumulate(win, (osc_rdma_call_t){.name = "MPI_Accumulate",
                                             .kind = OSC_RDMA_ACCUMULATE,
                                             .rank = rank,
                                             .disp = disp,
                                             .target = {NULL, target_count, target_type},
                                             .origin = {origin, origin_count, origin_type},
                                             .op = op});
}

int osc_rdma_raccumulate(const void *origin, osc_rdma_count_t origin_count,
                         ompi_datatype_t *origin_type, int rank, ptrdiff_t disp,
                         osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_op_t *op,
                         ompi_win_t *win, ompi_request_t **request)
{
    return accumulate(win, (osc_rdma_call_t){.name = "MPI_Raccumulate",
                                             .kind = OSC_RDMA_ACCUMULATE,
                                             .rank = rank,
                                             .disp = disp,
                                             .target = {NULL, target_count, target_type},
                                             .origin = {origin, origin_count, origin_type},
                                             .op = op,
                                             .request = request});
}

int osc_rdma_get_accumulate(const void *origin, osc_rdma_count_t origin_count,
                            ompi_datatype_t *origin_type, void *result,
                            osc_rdma_count_t result_count, ompi_datatype_t *result_type, int rank,
                            ptrdiff_t disp, osc_rdma_count_t target_count,
                            ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win)
{
    return accumulate(win, (osc_rdma_call_t){.name = "MPI_Get_accumulate",
                                             .kind = OSC_RDMA_GET_ACCUMULATE,
                                             .rank = rank,
                                             .disp = disp,
                                             .target = {NULL, target_count, target_type},
                                             .origin = {origin, origin_count, origin_type},
                                             .result = {result, result_count, result_type},
                                             .op = op});
}

int osc_rdma_rget_accumulate(const void *origin, osc_rdma_count_t origin_count,
                             ompi_datatype_t *origin_type, void *result,
                             osc_rdma_count_t result_count, ompi_datatype_t *result_type, int rank,
                             ptrdiff_t disp, osc_rdma_count_t target_count,
                             ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                             ompi_request_t **request)
{
    return accumulate(win, (osc_rdma_call_t){.name = "MPI_Rget_accumulate",
                                             .kind = OSC_RDMA_GET_ACCUMULATE,
                                             .rank = rank,
                                             .disp = disp,
                                             .target = {NULL, target_count, target_type},
                                             .origin = {origin, origin_count, origin_type},
                                             .result = {result, result_count, result_type},
                                             .op = op,
                                             .request = request});
}

int osc_rdma_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                          ptrdiff_t disp, ompi_op_t *op, ompi_win_t *win)
{
    return accumulate(win, (osc_rdma_call_t){.name = "MPI_Fetch_and_op",
                                             .kind = OSC_RDMA_FETCH_AND_OP,
                                             .rank = rank,
                                             .disp = disp,
                                             .target = {NULL, 1, type},
                                             .origin = {origin, 1, type},
                                             .result = {result, 1, type},
                                             .op = op});
}

int osc_rdma_compare_and_swap(const void *origin, const void *compare, void *result,
                              ompi_datatype_t *type, int rank, ptrdiff_t disp, ompi_win_t *win)
{
    return accumulate(win, (osc_rdma_call_t){.name = "MPI_Compare_and_swap",
                                             .kind = OSC_RDMA_COMPARE_AND_SWAP,
                                             .rank = rank,
                                             .disp = disp,
                                             .target = {NULL, 1, type},
                                             .origin = {origin, 1, type},
                                             .result = {result, 1, type},
                                             .compare = compare});
}
