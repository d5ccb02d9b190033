/* SPDX-License-Identifier: BSD-3-Clause */
/* The reports: one table for each window, or one file for the job. */
#ifndef OSC_RDMA_OBSERVE_REPORT_REPORT_H
#define OSC_RDMA_OBSERVE_REPORT_REPORT_H

#include "osc_rdma.h"

/* window.c. Collective. */
void osc_rdma_report_window(const osc_rdma_window_t *window);

/* job.c. Both do nothing without osc_rdma_report_file. The second is collective among the ranks
 * that have it, and writes the file only the first time. */
void osc_rdma_report_add(osc_rdma_window_t *window, bool never_freed);
void osc_rdma_report_job(void);

#endif
