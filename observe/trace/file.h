/* SPDX-License-Identifier: BSD-3-Clause */
/* One rank's trace file. It has one event on each line, is whole JSON after every write, and never
 * grows beyond osc_rdma_trace_size. */
#ifndef OSC_RDMA_OBSERVE_TRACE_FILE_H
#define OSC_RDMA_OBSERVE_TRACE_FILE_H

#include "compat/base.h"

/* Says why if it cannot. */
bool osc_rdma_trace_file_open(void);
void osc_rdma_trace_file_close(void);

/* False before it is opened, and once it is full. */
bool osc_rdma_trace_file_is_open(void);

/* Adds an event of this process with these members. Any thread may. */
OSC_RDMA_PRINTF(1, 2) void osc_rdma_trace_file_add(const char *members, ...);
void osc_rdma_trace_file_flush(void);

typedef struct {
    char text[sizeof "\\u0000" * MPI_MAX_OBJECT_NAME];
} osc_rdma_json_t;

/* The inside of a JSON string, for a name that may hold any bytes. */
void osc_rdma_json_escape(osc_rdma_json_t *json, const char *name);

#endif
