/* SPDX-License-Identifier: BSD-3-Clause */
/* The communication calls: a short cut for arrays of a basic type, and the general way. */
#ifndef OSC_RDMA_ACCESS_H
#define OSC_RDMA_ACCESS_H

#include "osc_rdma.h"

typedef struct {
    const void *address;
    osc_rdma_count_t count;
    ompi_datatype_t *type;
} osc_rdma_argument_t;

/* A call as the program made it. */
typedef struct {
    const char *name;
    osc_rdma_kind_t kind;
    int rank;
    ptrdiff_t disp;
    osc_rdma_argument_t target, origin, result; /* the target has no address */
    const void *compare;
    ompi_op_t *op;
    ompi_request_t **request; /* NULL unless it is a request form */
} osc_rdma_call_t;

/* Checks everything, and only then lets a byte move. */
int osc_rdma_perform(ompi_win_t *win, const osc_rdma_call_t *call);

/* Hands a checked access to the peer's path. */
int osc_rdma_issue(osc_rdma_peer_t *peer, osc_rdma_kind_t kind, const osc_rdma_access_t *access);

/* osc_rdma_staging.c. The same, where the origin or the result may be on an accelerator. */
int osc_rdma_issue_staged(osc_rdma_peer_t *peer, osc_rdma_kind_t kind,
                          const osc_rdma_access_t *access);
int osc_rdma_read_element(void *host, const void *anywhere, size_t bytes);

/* osc_rdma_request.c. The caller holds the completion once, and lets go by
 * osc_rdma_request_hand_out. */
osc_rdma_completion_t *osc_rdma_request_new(ompi_win_t *win);
void osc_rdma_request_hand_out(osc_rdma_completion_t *completion, ompi_request_t **request);
void osc_rdma_request_abandon(osc_rdma_completion_t *completion);
void osc_rdma_requests_init(void);
void osc_rdma_requests_finalize(void);

/* The peer, if the access is certainly legal; else NULL, which proves nothing. */
OSC_RDMA_INLINE osc_rdma_peer_t *osc_rdma_quick_target(const osc_rdma_window_t *window, int rank,
                                                       ptrdiff_t disp, size_t bytes,
                                                       uint64_t *offset)
{
    osc_rdma_peer_t *peer = osc_rdma_peer_known(&window->domain, rank);
    int64_t scaled;
    if (OPAL_UNLIKELY(NULL == peer || !window->plain
                      || !(OSC_RDMA_LOAD(&window->open_to_all) || OSC_RDMA_LOAD(&peer->epoch.open))
                      || __builtin_mul_overflow(disp, peer->disp_unit, &scaled))) {
        return NULL;
    }
    /* The second test also fails for no bytes at all. */
    const uint64_t inside = (uint64_t) scaled - peer->low;
    if (OPAL_UNLIKELY(inside >= peer->span || bytes - 1 >= peer->span - inside
                      || OSC_RDMA_LOAD(peer->generation) != peer->checked_at)) {
        return NULL;
    }
    *offset = (uint64_t) scaled;
    return peer;
}

/* What a short cut returns, given what its path did. */
OSC_RDMA_INLINE int osc_rdma_quick_outcome(const osc_rdma_peer_t *peer, int status,
                                           const char *call)
{
    return OPAL_LIKELY(OMPI_SUCCESS == status)
               ? status
               : osc_rdma_failed(OSC_RDMA_CONTAINER(peer->domain, osc_rdma_window_t, domain),
                                 status, call, peer->rank);
}

/* The size of an array of a basic type; zero for any other buffer. */
OSC_RDMA_INLINE size_t osc_rdma_quick_bytes(osc_rdma_count_t count, const ompi_datatype_t *type)
{
    return OPAL_LIKELY(type->super.flags & OPAL_DATATYPE_FLAG_PREDEFINED)
               ? (size_t) count * type->super.size
               : 0;
}

/* osc_rdma_comm.c */
int osc_rdma_put(const void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                 int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                 ompi_datatype_t *target_type, ompi_win_t *win);
int osc_rdma_get(void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                 int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                 ompi_datatype_t *target_type, ompi_win_t *win);
int osc_rdma_rput(const void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                  int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                  ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request);
int osc_rdma_rget(void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                  int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                  ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request);

/* osc_rdma_accumulate.c */
int osc_rdma_accumulate(const void *origin, osc_rdma_count_t origin_count,
                        ompi_datatype_t *origin_type, int rank, ptrdiff_t disp,
                        osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_op_t *op,
                        ompi_win_t *win);
int osc_rdma_raccumulate(const void *origin, osc_rdma_count_t origin_count,
                         ompi_datatype_t *origin_type, int rank, ptrdiff_t disp,
                         osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_op_t *op,
                         ompi_win_t *win, ompi_request_t **request);
int osc_rdma_get_accumulate(const void *origin, osc_rdma_count_t origin_count,
                            ompi_datatype_t *origin_type, void *result,
                            osc_rdma_count_t result_count, ompi_datatype_t *result_type, int rank,
                            ptrdiff_t disp, osc_rdma_count_t target_count,
                            ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win);
int osc_rdma_rget_accumulate(const void *origin, osc_rdma_count_t origin_count,
                             ompi_datatype_t *origin_type, void *result,
                             osc_rdma_count_t result_count, ompi_datatype_t *result_type, int rank,
                             ptrdiff_t disp, osc_rdma_count_t target_count,
                             ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                             ompi_request_t **request);
int osc_rdma_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                          ptrdiff_t disp, ompi_op_t *op, ompi_win_t *win);
int osc_rdma_compare_and_swap(const void *origin, const void *compare, void *result,
                              ompi_datatype_t *type, int rank, ptrdiff_t disp, ompi_win_t *win);

#endif
