/* SPDX-License-Identifier: BSD-3-Clause */
/* The values of the MCA parameters, which window/params.c reads and checks. */
#ifndef OSC_RDMA_COMMON_SETTINGS_H
#define OSC_RDMA_COMMON_SETTINGS_H

#include "compat/base.h"

enum { OSC_RDMA_DEFAULT_BUFFER = 32768 };

typedef enum {
    OSC_RDMA_CHECK_OFF,
    OSC_RDMA_CHECK_REPORTS,
    OSC_RDMA_CHECK_ABORTS,
} osc_rdma_check_level_t;

typedef struct {
    unsigned priority;
    unsigned transports; /* one bit for each that osc_rdma_paths allows, by its place in the list */
    bool lenient;
    bool single_intrinsic;
    int on_demand;
    bool use_network_atomics;
    unsigned long network_max_atomics;
    unsigned buffer_size;
    char *btls;
    char *backing_directory;
    bool backing_directory_is_chosen; /* by the user or the site */
    size_t alignment;
    bool share_alloc_mem;
    bool single_copy; /* the site has not forbidden copying between processes */
    bool async_progress;
    bool report;
    char *report_file;
    unsigned stall_seconds;
    bool stall_abort;
    unsigned check; /* an osc_rdma_check_level_t */
    size_t check_memory;
    char *trace;
    size_t trace_size;
} osc_rdma_settings_t;

extern osc_rdma_settings_t osc_rdma_settings;

OSC_RDMA_INLINE bool osc_rdma_is_set(const char *path)
{
    return NULL != path && '\0' != path[0];
}

#endif
