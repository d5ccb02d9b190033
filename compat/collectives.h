/* SPDX-License-Identifier: BSD-3-Clause */
/* Collectives over the communicator from which a window is made. A failure ends the job. */
#ifndef OSC_RDMA_COMPAT_COLLECTIVES_H
#define OSC_RDMA_COMPAT_COLLECTIVES_H

#include "compat/base.h"

void osc_rdma_allgather(const void *mine, void *all, size_t bytes, ompi_communicator_t *comm);
void osc_rdma_allreduce(void *words, size_t bytes, ompi_op_t *op, ompi_communicator_t *comm);

/* With a collective's tag, which no receive of the program's can match. */
void osc_rdma_send_to(int rank, const void *data, size_t bytes, ompi_communicator_t *comm);
void osc_rdma_receive_from(int rank, void *data, size_t bytes, ompi_communicator_t *comm);

/* An allgather among the listed ranks alone, which every rank calls with its own list. */
void osc_rdma_allgather_among(const int *ranks, int count, const void *mine, void *all,
                              size_t bytes, ompi_communicator_t *comm);

#endif
