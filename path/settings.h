/* SPDX-License-Identifier: BSD-3-Clause */
/* The values of the MCA parameters that the paths obey. */
#ifndef OSC_RDMA_PATH_SETTINGS_H
#define OSC_RDMA_PATH_SETTINGS_H

#include "compat/host.h"

typedef enum {
    OSC_RDMA_PATH_DIRECT = 1 << 0,
    OSC_RDMA_PATH_COPY = 1 << 1,
    OSC_RDMA_PATH_RDMA = 1 << 2,
    OSC_RDMA_PATH_MESSAGE = 1 << 3,
    OSC_RDMA_ALL_PATHS = (1 << 4) - 1,
} osc_rdma_path_bit_t;

enum { OSC_RDMA_DEFAULT_BUFFER = 32768 };

typedef struct {
    unsigned paths; /* of osc_rdma_path_bit_t */
    bool use_network_atomics;
    unsigned long network_max_atomics;
    unsigned buffer_size;
    char *btls;
    char *backing_directory;
    bool async_progress;
    unsigned stall_seconds;
} osc_rdma_settings_t;

extern osc_rdma_settings_t osc_rdma_settings;

#endif
