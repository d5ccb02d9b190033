/* SPDX-License-Identifier: BSD-3-Clause */
/* Origin and result buffers on an accelerator go through host memory, so that no path ever loads
 * from or stores to a device. */
#include "compat/accelerator.h"
#include "osc_rdma_access.h"

int osc_rdma_read_element(void *host, const void *anywhere, size_t bytes)
{
    if (osc_rdma_accelerator_owns(anywhere)) {
        return osc_rdma_accelerator_read(host, anywhere, bytes);
    }
    memcpy(host, anywhere, bytes);
    return OMPI_SUCCESS;
}

static bool is_on_device(const osc_rdma_buffer_t *buffer, size_t bytes)
{
    osc_rdma_cursor_t cursor;
    osc_rdma_cursor_over(&cursor, buffer, 0, bytes);
    return osc_rdma_accelerator_owns((const void *) cursor.address);
}

static int copy_blocks(const osc_rdma_buffer_t *device, char *packed, size_t bytes, bool to_device)
{
    osc_rdma_cursor_t cursor;
    int status = OMPI_SUCCESS;
    osc_rdma_cursor_over(&cursor, device, 0, bytes);
    for (size_t done = 0; done < bytes && OMPI_SUCCESS == status;) {
        const size_t length = cursor.left;
        status
            = to_device
                  ? osc_rdma_accelerator_write((void *) cursor.address, packed + done, length)
                  : osc_rdma_accelerator_read(packed + done, (const void *) cursor.address, length);
        osc_rdma_cursor_advance(&cursor, length);
        done += length;
    }
    return status;
}

int osc_rdma_issue_staged(osc_rdma_peer_t *peer, osc_rdma_kind_t kind,
                          const osc_rdma_access_t *access)
{
    const size_t bytes = access->bytes;
    const bool stage_origin = is_on_device(&access->origin, bytes);
    const bool stage_result = access->fetches && is_on_device(&access->result, bytes);
    if (!stage_origin && !stage_result) {
        return osc_rdma_issue(peer, kind, access);
    }
    char *stage = malloc(stage_origin && stage_result ? 2 * bytes : bytes);
    if (NULL == stage) {
        return OMPI_ERR_OUT_OF_RESOURCE;
    }

    osc_rdma_access_t staged = *access;
    char *result = stage_origin ? stage + bytes : stage;
    int status = OMPI_SUCCESS;
    if (stage_origin) {
        staged.origin = (osc_rdma_buffer_t){.address = (uintptr_t) stage};
        status = copy_blocks(&access->origin, stage, bytes, false);
    }
    if (stage_result) {
        staged.result = (osc_rdma_buffer_t){.address = (uintptr_t) result};
    }
    if (OMPI_SUCCESS == status) {
        status = osc_rdma_issue(peer, kind, &staged);
        peer->path->flush(peer, OSC_RDMA_LOCALLY);
    }
    if (OMPI_SUCCESS == status && stage_result) {
        status = copy_blocks(&access->result, result, bytes, true);
    }
    free(stage);
    return status;
}
