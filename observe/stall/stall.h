/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_stall_seconds: the hang report. It runs from the progress engine, and so leaves the fast
 * paths on. A rank that has waited long asks all others what they are doing, and follows their
 * waits to the ranks that wait for nobody. A rank that does not answer is outside MPI. */
#ifndef OSC_RDMA_OBSERVE_STALL_STALL_H
#define OSC_RDMA_OBSERVE_STALL_STALL_H

/* A wait is not timed before then. */
enum { OSC_RDMA_STEPS_OF_A_LONG_WAIT = 8 };

void osc_rdma_stall_init(void);
void osc_rdma_stall_end_of_world(void);
void osc_rdma_stall_finalize(void);

#endif
