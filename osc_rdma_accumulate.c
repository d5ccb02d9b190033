/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Accumulate, MPI_Get_accumulate, their request forms, and the two single-element atomics. */
#include "osc_rdma_access.h"
#include "path/lock.h"

/* An update of an array of one basic type, laid out alike on every side. */
typedef struct {
    const char *name;
    const void *operand;
    void *result; /* or NULL */
    bool fetches;
    ompi_datatype_t *type;
    osc_rdma_count_t count;
    unsigned op;
    int rank;
    ptrdiff_t disp;
} quick_update_t;

/* Anything but a predefined op gets a number that no element allows. */
OSC_RDMA_INLINE unsigned number_of(const ompi_op_t *op)
{
    return NULL != op && MPI_OP_NULL != op ? (unsigned) op->o_f_to_c_index : OSC_RDMA_OPS;
}

/* False if the call must go the general way. */
OSC_RDMA_INLINE bool update_quickly(ompi_win_t *win, quick_update_t update, int *status)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    const osc_rdma_reduction_t reduction = {osc_rdma_element_named(update.type), update.op};
    const size_t bytes = osc_rdma_quick_bytes(update.count, update.type);
    uint64_t offset = 0;
    osc_rdma_peer_t *peer = osc_rdma_quick_target(window, update.rank, update.disp, bytes, &offset);
    if (OPAL_UNLIKELY(NULL == peer || NULL == reduction.element
                      || !osc_rdma_element_allows(reduction.element, update.op))) {
        return false;
    }
    if (!peer->direct_updates) {
        osc_rdma_access_t access;
        osc_rdma_access_of_block(&access, offset, update.operand, update.result, bytes);
        access.reduction = reduction;
        *status = osc_rdma_quick_outcome(peer, peer->path->update(peer, &access), update.name);
    } else {
        char *target = (char *) (peer->update_base + offset);
        osc_rdma_mutex_acquire(peer, OSC_RDMA_WORD(accumulate_lock));
        if (update.fetches) {
            osc_rdma_move(update.result, target, bytes);
        }
        osc_rdma_reduce_packed(reduction, target, update.operand, bytes);
        OSC_RDMA_STORE(&peer->control->accumulate_lock, 0);
        *status = OMPI_SUCCESS;
    }
    if (update.fetches && peer->direct_data) {
        osc_rdma_tick(window);
    }
    return true;
}

int osc_rdma_accumulate(const void *origin, osc_rdma_count_t origin_count,
                        ompi_datatype_t *origin_type, int rank, ptrdiff_t disp,
                        osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_op_t *op,
                        ompi_win_t *win)
{
    const quick_update_t update = {"MPI_Accumulate", origin,        NULL, false, target_type,
                                   target_count,     number_of(op), rank, disp};
    int status;
    if (origin_type == target_type && origin_count == target_count
        && update_quickly(win, update, &status)) {
        return status;
    }
    return osc_rdma_raccumulate(origin, origin_count, origin_type, rank, disp, target_count,
                                target_type, op, win, NULL);
}

OSC_RDMA_OUT_OF_LINE int osc_rdma_raccumulate(const void *origin, osc_rdma_count_t origin_count,
                                              ompi_datatype_t *origin_type, int rank,
                                              ptrdiff_t disp, osc_rdma_count_t target_count,
                                              ompi_datatype_t *target_type, ompi_op_t *op,
                                              ompi_win_t *win, ompi_request_t **request)
{
    return osc_rdma_perform(
        win, &(osc_rdma_call_t){.name = NULL != request ? "MPI_Raccumulate" : "MPI_Accumulate",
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
    const quick_update_t update = {"MPI_Get_accumulate", origin,        result, true, target_type,
                                   target_count,         number_of(op), rank,   disp};
    int status;
    if ((MPI_NO_OP == op || (origin_type == target_type && origin_count == target_count))
        && result_type == target_type && result_count == target_count
        && update_quickly(win, update, &status)) {
        return status;
    }
    return osc_rdma_rget_accumulate(origin, origin_count, origin_type, result, result_count,
                                    result_type, rank, disp, target_count, target_type, op, win,
                                    NULL);
}

OSC_RDMA_OUT_OF_LINE int osc_rdma_rget_accumulate(const void *origin, osc_rdma_count_t origin_count,
                                                  ompi_datatype_t *origin_type, void *result,
                                                  osc_rdma_count_t result_count,
                                                  ompi_datatype_t *result_type, int rank,
                                                  ptrdiff_t disp, osc_rdma_count_t target_count,
                                                  ompi_datatype_t *target_type, ompi_op_t *op,
                                                  ompi_win_t *win, ompi_request_t **request)
{
    return osc_rdma_perform(win, &(osc_rdma_call_t){.name = NULL != request ? "MPI_Rget_accumulate"
                                                                            : "MPI_Get_accumulate",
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
    const quick_update_t update
        = {"MPI_Fetch_and_op", origin, result, true, type, 1, number_of(op), rank, disp};
    int status;
    if (OPAL_LIKELY(update_quickly(win, update, &status))) {
        return status;
    }
    return osc_rdma_perform(win, &(osc_rdma_call_t){.name = update.name,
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
    uint64_t operands[2];
    const quick_update_t update = {"MPI_Compare_and_swap",   operands, result, true, type, 1,
                                   OSC_RDMA_OP_COMPARE_SWAP, rank,     disp};
    const size_t bytes = type->super.size;
    int status;
    if (OPAL_LIKELY(osc_rdma_window_of(win)->plain && bytes <= sizeof operands[0])) {
        osc_rdma_move(operands, origin, bytes);
        osc_rdma_move((char *) operands + bytes, compare, bytes);
        if (OPAL_LIKELY(update_quickly(win, update, &status))) {
            return status;
        }
    }
    return osc_rdma_perform(win, &(osc_rdma_call_t){.name = update.name,
                                                    .kind = OSC_RDMA_COMPARE_AND_SWAP,
                                                    .rank = rank,
                                                    .disp = disp,
                                                    .target = {NULL, 1, type},
                                                    .origin = {origin, 1, type},
                                                    .result = {result, 1, type},
                                                    .compare = compare});
}
