/* SPDX-License-Identifier: BSD-3-Clause */
/* The communication calls: a fast path for arrays of a basic type, and the slow path behind it. */
#ifndef OSC_RDMA_WINDOW_ACCESS_H
#define OSC_RDMA_WINDOW_ACCESS_H

#include "compat/accelerator.h"
#include "common/wait.h"
#include "osc_rdma.h"
#include "window/error.h"
#include "window/lenient.h"
#include "protocol/regions.h"

/* A call that has passed its checks. */
typedef struct {
    osc_rdma_peer_t *peer;
    osc_rdma_access_t access;  /* its `bytes` may be none */
    size_t target_bytes;       /* which may be more */
    osc_rdma_region_t *region; /* of a dynamic window, if the target lies in a mapped one */
} osc_rdma_checked_t;

/* The slow path. Checks everything, and only then lets a byte move. */
int osc_rdma_perform(ompi_win_t *win, const osc_rdma_call_t *call);

/* check.c. Sets `peer`, `target_bytes`, `region`, and the access's target, size and reduction. */
int osc_rdma_check(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                   osc_rdma_checked_t *checked);

/* Starts a call that names some bytes at its target. */
int osc_rdma_start_access(osc_rdma_window_t *window, const osc_rdma_call_t *call,
                          osc_rdma_checked_t *checked);

/* osc_rdma_issue() for a request form. */
int osc_rdma_issue_request(osc_rdma_peer_t *peer, osc_rdma_kind_t kind, osc_rdma_access_t *access,
                           const char *call, ompi_request_t **request);

/* Hands an access to the peer's endpoint, or to a `region` as in osc_rdma_checked_t. */
int osc_rdma_hand_over(osc_rdma_peer_t *peer, const osc_rdma_region_t *region,
                       const osc_rdma_access_t *access);

/* staging.c. The same by way of buffers of our own. It is complete locally on return. */
bool osc_rdma_needs_staging(const osc_rdma_window_t *window, const osc_rdma_access_t *access);
int osc_rdma_hand_over_staged(osc_rdma_peer_t *peer, const osc_rdma_region_t *region,
                              const osc_rdma_access_t *access);
int osc_rdma_read_element(void *host, const void *anywhere, size_t bytes);

/* Hands a call's access to the peer's endpoint, and reports a failure. */
OSC_RDMA_INLINE int osc_rdma_issue(osc_rdma_peer_t *peer, osc_rdma_kind_t kind,
                                   osc_rdma_access_t *access, const char *call,
                                   ompi_request_t **request)
{
    osc_rdma_endpoint_t *endpoint = peer->endpoint;
    osc_rdma_note_call(call);
    if (NULL != request) {
        return osc_rdma_issue_request(peer, kind, access, call, request);
    }
    const int status = OSC_RDMA_PUT == kind   ? endpoint->ops->put(endpoint, access)
                       : OSC_RDMA_GET == kind ? endpoint->ops->get(endpoint, access)
                                              : endpoint->ops->accumulate(endpoint, access);
    osc_rdma_window_t *window = osc_rdma_window_with(peer->context);
    if (OPAL_UNLIKELY(OMPI_SUCCESS != status)) {
        return osc_rdma_failed(window, status, call, peer->rank);
    }
    if (osc_rdma_awaits_result(window, kind)) {
        osc_rdma_peer_flush(peer, OSC_RDMA_LOCAL);
        osc_rdma_tick(window);
    } else if (OSC_RDMA_PUT != kind && OSC_RDMA_ACCUMULATE != kind && peer->needs_no_flush) {
        osc_rdma_tick(window);
    }
    return OMPI_SUCCESS;
}

OSC_RDMA_INLINE bool osc_rdma_call_reads_origin(const osc_rdma_call_t *call)
{
    return OSC_RDMA_GET != call->kind && MPI_NO_OP != call->op;
}

OSC_RDMA_INLINE bool osc_rdma_call_fetches(const osc_rdma_call_t *call)
{
    return OSC_RDMA_PUT != call->kind && OSC_RDMA_ACCUMULATE != call->kind;
}

/* The peer, if the access is certainly legal; else NULL, which proves nothing. */
OSC_RDMA_INLINE osc_rdma_peer_t *osc_rdma_fast_target(const osc_rdma_window_t *window, int rank,
                                                      ptrdiff_t disp, size_t bytes,
                                                      uint64_t *offset)
{
    osc_rdma_peer_t *peer = osc_rdma_peer_known(&window->context, rank);
    int64_t scaled;
    if (OPAL_UNLIKELY(NULL == peer
                      || !(osc_rdma_epoch_is(&window->epochs, OSC_RDMA_OPEN_TO_ALL)
                           || OSC_RDMA_LOAD(&peer->epoch.open))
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

/* The size of an array of a basic type; zero for any other buffer. */
OSC_RDMA_INLINE size_t osc_rdma_fast_bytes(osc_rdma_count_t count, const ompi_datatype_t *type)
{
    size_t bytes;
    if (OPAL_UNLIKELY(!(type->super.flags & OPAL_DATATYPE_FLAG_PREDEFINED))) {
        return 0;
    }
    if (sizeof count < sizeof bytes) {
        return (size_t) count * type->super.size;
    }
    return __builtin_mul_overflow(count, type->super.size, &bytes) ? 0 : bytes;
}

/* Whether a window that is not plain may take the fast path all the same, with these buffers. */
OSC_RDMA_INLINE bool osc_rdma_is_plain_for(const osc_rdma_window_t *window, const void *first,
                                           const void *second)
{
    return !window->observed && window->has_accelerator && !osc_rdma_accelerator_owns(first)
           && (NULL == second || !osc_rdma_accelerator_owns(second));
}

#endif
