/* SPDX-License-Identifier: BSD-3-Clause */
/* What a process has published for the observers of others. It need not be inside MPI to be read.
 */
#ifndef OSC_RDMA_OBSERVE_PROCESS_H
#define OSC_RDMA_OBSERVE_PROCESS_H

#include "compat/base.h"

typedef struct {
    bool reports; /* it has osc_rdma_report_file */
    bool watches; /* it has osc_rdma_stall_seconds, and the rest is filled in */
    int32_t pid;
    char host[64];
} osc_rdma_process_t;

void osc_rdma_process_publish(void);

/* Of a rank of MPI_COMM_WORLD. */
osc_rdma_process_t osc_rdma_process_of(int rank);

#endif
