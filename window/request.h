/* SPDX-License-Identifier: BSD-3-Clause */
/* The requests of MPI_Rput, MPI_Rget, MPI_Raccumulate and MPI_Rget_accumulate. */
#ifndef OSC_RDMA_WINDOW_REQUEST_H
#define OSC_RDMA_WINDOW_REQUEST_H

#include "ompi/request/request.h"
#include "osc_rdma.h"

/* The one request of every call that is complete on return. */
#define OSC_RDMA_FINISHED_REQUEST (&ompi_request_empty)

/* The caller holds the completion once, and lets go by one of the next two. */
osc_rdma_completion_t *osc_rdma_request_new(const osc_rdma_window_t *window);
ompi_request_t *osc_rdma_request_hand_out(osc_rdma_completion_t *completion);
void osc_rdma_request_abandon(osc_rdma_completion_t *completion);

/* Frees a request that has been handed out. The generalized request completes when it does. */
void osc_rdma_request_pass_on(ompi_request_t *handle, ompi_request_t *follower);

void osc_rdma_requests_init(void);
void osc_rdma_requests_finalize(void);

#endif
