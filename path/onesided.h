/* SPDX-License-Identifier: BSD-3-Clause */
/* The path interface over any memory that needs nothing from its owner. */
#ifndef OSC_RDMA_PATH_ONESIDED_H
#define OSC_RDMA_PATH_ONESIDED_H

#include "path/path.h"

extern const osc_rdma_path_t osc_rdma_onesided_path;

#endif
