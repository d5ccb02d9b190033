/* SPDX-License-Identifier: BSD-3-Clause */
/* The windows of this process, for observers that look at all of them. */
#ifndef OSC_RDMA_OBSERVE_WINDOWS_H
#define OSC_RDMA_OBSERVE_WINDOWS_H

#include "osc_rdma.h"

void osc_rdma_windows_init(void);
void osc_rdma_windows_add(osc_rdma_window_t *window);
void osc_rdma_windows_remove(osc_rdma_window_t *window);

/* None is freed meanwhile. The visitor never waits. */
void osc_rdma_windows_visit(void (*visit)(osc_rdma_window_t *window, void *data), void *data);

typedef struct {
    char text[MPI_MAX_OBJECT_NAME];
} osc_rdma_name_t;

/* Fit for one line of text. */
osc_rdma_name_t osc_rdma_window_name(const osc_rdma_window_t *window);

#endif
