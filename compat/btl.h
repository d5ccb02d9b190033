/* SPDX-License-Identifier: BSD-3-Clause */
/* Open MPI's BTLs, where its versions differ. */
#ifndef OSC_RDMA_COMPAT_BTL_H
#define OSC_RDMA_COMPAT_BTL_H

#include "compat/base.h"
#include "opal/mca/btl/btl.h"

/* Starts the BTLs if no PML is going to. Must run before the modex. */
void osc_rdma_ompi_start_btls(void);

/* Whether the BTLs are up. Connects this node's processes if the PML has not. */
bool osc_rdma_ompi_btls_ready(void);

bool osc_rdma_ompi_pml_is(const char *name);

/* Whether a completion callback of this BTL means that the data is at the target. */
bool osc_rdma_ompi_completes_remotely(const mca_btl_base_module_t *btl);

bool osc_rdma_ompi_reaches_accelerator(const mca_btl_base_module_t *btl);

/* Has `receive` called for each active message. The data lives only during the call. */
int osc_rdma_ompi_listen(void (*receive)(const char *data, size_t bytes));

#endif
