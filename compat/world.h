/* SPDX-License-Identifier: BSD-3-Clause */
/* The job as a whole: its ranks in MPI_COMM_WORLD, and notes between them that need no window. */
#ifndef OSC_RDMA_COMPAT_WORLD_H
#define OSC_RDMA_COMPAT_WORLD_H

#include "compat/base.h"
#include "ompi/request/request.h"

/* These two need no MPI_Init. */
int osc_rdma_world_rank(void);
opal_process_name_t osc_rdma_world_process(int rank);

/* Of a member of a group; or -1 if it belongs to another job. */
int osc_rdma_world_rank_of(ompi_group_t *group, int rank);

/* ".JOB" if MPI_Comm_spawn started this job, to keep its files from its parent's; else empty. */
const char *osc_rdma_world_file_suffix(void);

/* Whether MPI_COMM_WORLD can carry messages. With sessions alone it never can. */
bool osc_rdma_world_exists(void);

/* Starts to send a note, which no receive of the program's can match. NULL if that fails. */
ompi_request_t *osc_rdma_world_send(int rank, const void *note, size_t bytes);

/* Takes a note that has come, and gives its size. Returns its sender, or -1. */
int osc_rdma_world_receive(void *note, size_t *bytes);

/* Ends the job for a fault of the program's, which has been reported. */
__attribute__((noreturn)) void osc_rdma_world_abort(void);

#endif
