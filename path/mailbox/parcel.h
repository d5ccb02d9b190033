/* SPDX-License-Identifier: BSD-3-Clause */
/* Carrying out a whole batch, which target and origin do alike. */
#ifndef OSC_RDMA_PATH_MAILBOX_PARCEL_H
#define OSC_RDMA_PATH_MAILBOX_PARCEL_H

#include "path/control.h"
#include "path/message/apply.h"

/* Takes the accumulate lock over from the caller, if `apply->locked`. Returns the last error; the
 * replies are of no use after one. */
OSC_RDMA_INLINE int osc_rdma_parcel_apply(osc_rdma_apply_t *apply)
{
    int error = OMPI_SUCCESS;
    osc_rdma_applied_t outcome;
    while (OSC_RDMA_APPLY_REFUSED == (outcome = osc_rdma_apply(apply))) {
        error = apply->error;
    }
    if (apply->locked) {
        osc_rdma_mutex_release(apply->peer, OSC_RDMA_WORD(accumulate_lock));
    }
    return OSC_RDMA_APPLIED == outcome ? error : OMPI_ERROR;
}

#endif
