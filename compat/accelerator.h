/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory on a GPU or another accelerator. Open MPI 4.1 knows of it only in a CUDA build. */
#ifndef OSC_RDMA_COMPAT_ACCELERATOR_H
#define OSC_RDMA_COMPAT_ACCELERATOR_H

#include "compat/base.h"

/* Whether any address can be an accelerator's. */
bool osc_rdma_accelerator_present(void);

bool osc_rdma_accelerator_owns(const void *address);

int osc_rdma_accelerator_read(void *host, const void *device, size_t bytes);
int osc_rdma_accelerator_write(void *device, const void *host, size_t bytes);

#endif
