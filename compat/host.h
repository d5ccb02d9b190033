/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether the Open MPI that has loaded us is the one that we were compiled for. Its loader checks
 * nothing, and debug and CUDA builds of one release lay out their structs differently. */
#ifndef OSC_RDMA_COMPAT_HOST_H
#define OSC_RDMA_COMPAT_HOST_H

#include "compat/base.h"

/* If not, it says what differs and how to rebuild. Must come before any other use of Open MPI. */
bool osc_rdma_host_matches(void);

#endif
