/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/accelerator.h"

#if OMPI_MAJOR_VERSION >= 5

#include "opal/mca/accelerator/accelerator.h"
#include "opal/mca/accelerator/base/base.h"

bool osc_rdma_accelerator_present(void)
{
    return NULL != opal_accelerator.check_addr
           && 0
                  != strcmp(
                      opal_accelerator_base_selected_component.base_version.mca_component_name,
                      "null");
}

bool osc_rdma_accelerator_owns(const void *address)
{
    int device = MCA_ACCELERATOR_NO_DEVICE_ID;
    uint64_t flags = 0;
    return NULL != address && NULL != opal_accelerator.check_addr
           && opal_accelerator.check_addr(address, &device, &flags) > 0;
}

bool osc_rdma_accelerator_reached_by(const mca_btl_base_module_t *btl)
{
    return MCA_BTL_FLAGS_ACCELERATOR_RDMA == (btl->btl_flags & MCA_BTL_FLAGS_ACCELERATOR_RDMA);
}

int osc_rdma_accelerator_read(void *host, const void *device, size_t bytes)
{
    return opal_accelerator.mem_copy(MCA_ACCELERATOR_NO_DEVICE_ID, MCA_ACCELERATOR_NO_DEVICE_ID,
                                     host, device, bytes, MCA_ACCELERATOR_TRANSFER_DTOH);
}

int osc_rdma_accelerator_write(void *device, const void *host, size_t bytes)
{
    return opal_accelerator.mem_copy(MCA_ACCELERATOR_NO_DEVICE_ID, MCA_ACCELERATOR_NO_DEVICE_ID,
                                     device, host, bytes, MCA_ACCELERATOR_TRANSFER_HTOD);
}

#else

bool osc_rdma_accelerator_present(void)
{
    return false;
}

bool osc_rdma_accelerator_owns(OSC_RDMA_UNUSED const void *address)
{
    return false;
}

bool osc_rdma_accelerator_reached_by(OSC_RDMA_UNUSED const mca_btl_base_module_t *btl)
{
    return false;
}

int osc_rdma_accelerator_read(OSC_RDMA_UNUSED void *host, OSC_RDMA_UNUSED const void *device,
                              OSC_RDMA_UNUSED size_t bytes)
{
    return OMPI_ERR_NOT_SUPPORTED;
}

int osc_rdma_accelerator_write(OSC_RDMA_UNUSED void *device, OSC_RDMA_UNUSED const void *host,
                               OSC_RDMA_UNUSED size_t bytes)
{
    return OMPI_ERR_NOT_SUPPORTED;
}

#endif
