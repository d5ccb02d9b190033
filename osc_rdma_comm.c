/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Put, MPI_Get and their request forms. */
#include "osc_rdma_access.h"

static OSC_RDMA_OUT_OF_LINE int put_by_path(osc_rdma_peer_t *peer, uint64_t offset,
                                            const void *origin, size_t bytes)
{
    osc_rdma_access_t access;
    osc_rdma_access_of_block(&access, offset, origin, NULL, bytes);
    return osc_rdma_quick_outcome(peer, peer->path->put(peer, &access), "MPI_Put");
}

static OSC_RDMA_OUT_OF_LINE int get_by_path(osc_rdma_peer_t *peer, uint64_t offset, void *result,
                                            size_t bytes)
{
    osc_rdma_access_t access;
    osc_rdma_access_of_block(&access, offset, NULL, result, bytes);
    return osc_rdma_quick_outcome(peer, peer->path->get(peer, &access), "MPI_Get");
}

/* These two take their entry point's own parameters, so that it can jump to them. */
static OSC_RDMA_OUT_OF_LINE int put_generally(const void *origin, osc_rdma_count_t origin_count,
                                              ompi_datatype_t *origin_type, int rank,
                                              ptrdiff_t disp, osc_rdma_count_t target_count,
                                              ompi_datatype_t *target_type, ompi_win_t *win)
{
    return osc_rdma_rput(origin, origin_count, origin_type, rank, disp, target_count, target_type,
                         win, NULL);
}

static OSC_RDMA_OUT_OF_LINE int get_generally(void *origin, osc_rdma_count_t origin_count,
                                              ompi_datatype_t *origin_type, int rank,
                                              ptrdiff_t disp, osc_rdma_count_t target_count,
                                              ompi_datatype_t *target_type, ompi_win_t *win)
{
    return osc_rdma_rget(origin, origin_count, origin_type, rank, disp, target_count, target_type,
                         win, NULL);
}

int osc_rdma_put(const void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                 int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                 ompi_datatype_t *target_type, ompi_win_t *win)
{
    const size_t bytes = osc_rdma_quick_bytes(target_count, target_type);
    uint64_t offset = 0;
    osc_rdma_peer_t *peer
        = osc_rdma_quick_target(osc_rdma_window_of(win), rank, disp, bytes, &offset);
    if (OPAL_UNLIKELY(NULL == peer || origin_type != target_type || origin_count != target_count)) {
        return put_generally(origin, origin_count, origin_type, rank, disp, target_count,
                             target_type, win);
    }
    if (!peer->direct_data) {
        return put_by_path(peer, offset, origin, bytes);
    }
    osc_rdma_move((void *) (peer->data_base + offset), origin, bytes);
    return OMPI_SUCCESS;
}

int osc_rdma_get(void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                 int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                 ompi_datatype_t *target_type, ompi_win_t *win)
{
    const size_t bytes = osc_rdma_quick_bytes(target_count, target_type);
    uint64_t offset = 0;
    osc_rdma_peer_t *peer
        = osc_rdma_quick_target(osc_rdma_window_of(win), rank, disp, bytes, &offset);
    if (OPAL_UNLIKELY(NULL == peer || origin_type != target_type || origin_count != target_count)) {
        return get_generally(origin, origin_count, origin_type, rank, disp, target_count,
                             target_type, win);
    }
    if (!peer->direct_data) {
        return get_by_path(peer, offset, origin, bytes);
    }
    osc_rdma_move(origin, (const void *) (peer->data_base + offset), bytes);
    return OMPI_SUCCESS;
}

int osc_rdma_rput(const void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                  int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                  ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request)
{
    return osc_rdma_perform(win,
                            &(osc_rdma_call_t){.name = NULL != request ? "MPI_Rput" : "MPI_Put",
                                               .kind = OSC_RDMA_PUT,
                                               .rank = rank,
                                               .disp = disp,
                                               .target = {NULL, target_count, target_type},
                                               .origin = {origin, origin_count, origin_type},
                                               .request = request});
}

int osc_rdma_rget(void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                  int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                  ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request)
{
    return osc_rdma_perform(win,
                            &(osc_rdma_call_t){.name = NULL != request ? "MPI_Rget" : "MPI_Get",
                                               .kind = OSC_RDMA_GET,
                                               .rank = rank,
                                               .disp = disp,
                                               .target = {NULL, target_count, target_type},
                                               .result = {origin, origin_count, origin_type},
                                               .request = request});
}
