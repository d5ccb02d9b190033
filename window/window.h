/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of a window, and the calls that concern its memory. */
#ifndef OSC_RDMA_WINDOW_WINDOW_H
#define OSC_RDMA_WINDOW_WINDOW_H

#include "osc_rdma.h"

/* What this rank asks for. */
typedef struct {
    ompi_communicator_t *comm;
    int flavor;
    void *base;
    size_t bytes;
    osc_rdma_unit_t disp_unit;
    size_t alignment;
    unsigned hints;
    bool out_of_memory; /* it takes part only so that all fail together */
} osc_rdma_window_request_t;

/* create.c */
int osc_rdma_window_create(ompi_win_t *win, void **base, size_t size, osc_rdma_unit_t disp_unit,
                           ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model);

/* Completes what the program has left unfinished, so that nothing is sent to a rank that has gone.
 */
void osc_rdma_windows_drain(void);

/* negotiate.c. Collective: it makes the context on all ranks or on none. */
bool osc_rdma_negotiate(osc_rdma_window_t *window, const osc_rdma_window_request_t *request);

/* Frees all that it has got. */
void osc_rdma_window_dismantle(osc_rdma_window_t *window);

/* attach.c */
int osc_rdma_attach(ompi_win_t *win, void *base, size_t size);
int osc_rdma_detach(ompi_win_t *win, const void *base);

/* query.c. The second gives NULL for memory that is not mapped here. */
int osc_rdma_shared_query(ompi_win_t *win, int rank, size_t *size, osc_rdma_unit_t *disp_unit,
                          void *base);
void *osc_rdma_address_of(const osc_rdma_window_t *window, const osc_rdma_local_peer_t *local);

/* info.c */
void osc_rdma_info_read(osc_rdma_window_t *window, opal_info_t *info,
                        osc_rdma_window_request_t *request);
void osc_rdma_info_publish(osc_rdma_window_t *window);

#endif
