/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory on a GPU or another accelerator. Open MPI 4.1 has no such framework, so knows of none. */
#ifndef OSC_RDMA_COMPAT_ACCELERATOR_H
#define OSC_RDMA_COMPAT_ACCELERATOR_H

#include "compat/host.h"

/* Whether an accelerator component other than the null one is in use. */
bool osc_rdma_accelerator_present(void);

bool osc_rdma_accelerator_owns(const void *address);

/* Whether this BTL reads and writes accelerator memory. */
bool osc_rdma_accelerator_reached_by(const mca_btl_base_module_t *btl);

int osc_rdma_accelerator_read(void *host, const void *device, size_t bytes);
int osc_rdma_accelerator_write(void *device, const void *host, size_t bytes);

#endif
