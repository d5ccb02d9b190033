/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Put, MPI_Get and their request forms. */
#include "window/access.h"
#include "window/request.h"

/* The arguments that all four have. */
#define PARAMETERS                                                                         \
    osc_rdma_count_t origin_count, ompi_datatype_t *origin_type, int rank, ptrdiff_t disp, \
        osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_win_t *win
#define ARGUMENTS origin_count, origin_type, rank, disp, target_count, target_type, win

OSC_RDMA_INLINE const char *name_of(bool fetches, bool has_request)
{
    return fetches ? (has_request ? "MPI_Rget" : "MPI_Get")
                   : (has_request ? "MPI_Rput" : "MPI_Put");
}

OSC_RDMA_INLINE int by_endpoint(osc_rdma_peer_t *peer, uint64_t offset, const void *buffer,
                                size_t bytes, bool fetches, ompi_request_t **request)
{
    osc_rdma_access_t access;
    osc_rdma_access_of_block(&access, offset, buffer, (void *) buffer, bytes);
    access.fetches = fetches;
    return osc_rdma_issue(peer, fetches ? OSC_RDMA_GET : OSC_RDMA_PUT, &access,
                          name_of(fetches, NULL != request), request);
}

/* Out of line, so that the way to mapped memory needs no stack frame. */
static OSC_RDMA_OUT_OF_LINE int put_by_endpoint(osc_rdma_peer_t *peer, uint64_t offset,
                                                const void *buffer, size_t bytes,
                                                ompi_request_t **request)
{
    return by_endpoint(peer, offset, buffer, bytes, false, request);
}

static OSC_RDMA_OUT_OF_LINE int get_by_endpoint(osc_rdma_peer_t *peer, uint64_t offset,
                                                const void *buffer, size_t bytes,
                                                ompi_request_t **request)
{
    return by_endpoint(peer, offset, buffer, bytes, true, request);
}

/* False if the call must take the slow path. */
OSC_RDMA_INLINE bool move_fast(const void *buffer, PARAMETERS, bool fetches,
                               ompi_request_t **request, int *status)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    const size_t bytes = osc_rdma_fast_bytes(target_count, target_type);
    uint64_t offset = 0;
    osc_rdma_peer_t *peer = osc_rdma_fast_target(window, rank, disp, bytes, &offset);
    if (OPAL_UNLIKELY(NULL == peer || origin_type != target_type || origin_count != target_count)) {
        return false;
    }
    if (!OSC_RDMA_PEEK(&peer->direct_data)) {
        *status
            = (fetches ? get_by_endpoint : put_by_endpoint)(peer, offset, buffer, bytes, request);
        return true;
    }
    void *target = (void *) (peer->mapped_base + offset);
    if (NULL != request) {
        *request = OSC_RDMA_FINISHED_REQUEST;
    }
    osc_rdma_move(fetches ? (void *) buffer : target, fetches ? target : buffer, bytes);
    if (NULL != request) {
        osc_rdma_light_fence();
    }
    if (NULL != request && fetches) {
        osc_rdma_tick(window);
    }
    *status = OMPI_SUCCESS;
    return true;
}

static OSC_RDMA_OUT_OF_LINE int move_otherwise(const void *buffer, PARAMETERS, bool fetches,
                                               ompi_request_t **request)
{
    const osc_rdma_argument_t ours = {buffer, origin_count, origin_type};
    int status;
    if (osc_rdma_is_plain_for(osc_rdma_window_of(win), buffer, NULL)
        && move_fast(buffer, ARGUMENTS, fetches, request, &status)) {
        return status;
    }
    return osc_rdma_perform(win,
                            &(osc_rdma_call_t){.name = name_of(fetches, NULL != request),
                                               .kind = fetches ? OSC_RDMA_GET : OSC_RDMA_PUT,
                                               .rank = rank,
                                               .disp = disp,
                                               .target = {NULL, target_count, target_type},
                                               .origin = fetches ? (osc_rdma_argument_t){0} : ours,
                                               .result = fetches ? ours : (osc_rdma_argument_t){0},
                                               .request = request});
}

/* These two take their entry point's own parameters, so that it can jump to them. */
static OSC_RDMA_OUT_OF_LINE int put_otherwise(const void *origin, PARAMETERS)
{
    return move_otherwise(origin, ARGUMENTS, false, NULL);
}

static OSC_RDMA_OUT_OF_LINE int get_otherwise(void *origin, PARAMETERS)
{
    return move_otherwise(origin, ARGUMENTS, true, NULL);
}

int osc_rdma_put(const void *origin, PARAMETERS)
{
    int status;
    return OPAL_LIKELY(osc_rdma_window_of(win)->plain
                       && move_fast(origin, ARGUMENTS, false, NULL, &status))
               ? status
               : put_otherwise(origin, ARGUMENTS);
}

int osc_rdma_get(void *origin, PARAMETERS)
{
    int status;
    return OPAL_LIKELY(osc_rdma_window_of(win)->plain
                       && move_fast(origin, ARGUMENTS, true, NULL, &status))
               ? status
               : get_otherwise(origin, ARGUMENTS);
}

int osc_rdma_rput(const void *origin, PARAMETERS, ompi_request_t **request)
{
    int status;
    return OPAL_LIKELY(osc_rdma_window_of(win)->plain
                       && move_fast(origin, ARGUMENTS, false, request, &status))
               ? status
               : move_otherwise(origin, ARGUMENTS, false, request);
}

int osc_rdma_rget(void *origin, PARAMETERS, ompi_request_t **request)
{
    int status;
    return OPAL_LIKELY(osc_rdma_window_of(win)->plain
                       && move_fast(origin, ARGUMENTS, true, request, &status))
               ? status
               : move_otherwise(origin, ARGUMENTS, true, request);
}
