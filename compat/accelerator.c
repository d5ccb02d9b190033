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

#elif OPAL_CUDA_SUPPORT

#include "opal/datatype/opal_convertor.h"
#include "opal/datatype/opal_datatype_cuda.h"
#include "opal/runtime/opal_params.h"

/* So that an Open MPI without CUDA can load the plugin far enough to hear why it declines. */
#pragma weak opal_cuda_check_bufs
#pragma weak opal_cuda_memcpy_sync

bool osc_rdma_accelerator_present(void)
{
    return opal_cuda_support;
}

bool osc_rdma_accelerator_owns(const void *address)
{
    return NULL != address && opal_cuda_support && opal_cuda_check_bufs((char *) address, NULL);
}

/* It ends the job if it fails. */
int osc_rdma_accelerator_read(void *host, const void *device, size_t bytes)
{
    (void) opal_cuda_memcpy_sync(host, device, bytes);
    return OMPI_SUCCESS;
}

int osc_rdma_accelerator_write(void *device, const void *host, size_t bytes)
{
    (void) opal_cuda_memcpy_sync(device, host, bytes);
    return OMPI_SUCCESS;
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
