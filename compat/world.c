/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/world.h"

#include <stdio.h>

#include "compat/runtime.h"
#include "ompi/mca/pml/pml.h"
#include "ompi/runtime/mpiruntime.h"

/* Between MPI_ANY_TAG and the tags of the collectives. */
enum { NOTE_TAG = -5 };

int osc_rdma_world_rank(void)
{
    return (int) OPAL_PROC_MY_NAME.vpid;
}

opal_process_name_t osc_rdma_world_process(int rank)
{
    return (opal_process_name_t){.jobid = OPAL_PROC_MY_NAME.jobid, .vpid = (opal_vpid_t) rank};
}

int osc_rdma_world_rank_of(ompi_group_t *group, int rank)
{
    const opal_process_name_t name = ompi_group_get_proc_name(group, rank);
    return name.jobid == OPAL_PROC_MY_NAME.jobid ? (int) name.vpid : -1;
}

const char *osc_rdma_world_file_suffix(void)
{
    static char suffix[16];
    if (NULL != getenv("OMPI_PARENT_PORT")) {
        (void) snprintf(suffix, sizeof suffix, ".%u", (unsigned) OPAL_PROC_MY_NAME.jobid);
    }
    return suffix;
}

/* On 4.1 the teardown counts from before the last barrier, and ends this component first. */
bool osc_rdma_world_exists(void)
{
    const int state = OSC_RDMA_LOAD(&ompi_mpi_state);
    return state >= OMPI_MPI_STATE_INIT_COMPLETED && state < OMPI_MPI_STATE_FINALIZE_COMPLETED
           && (OMPI_MAJOR_VERSION < 5 || !osc_rdma_ompi_is_tearing_down());
}

ompi_request_t *osc_rdma_world_send(int rank, const void *note, size_t bytes)
{
    ompi_request_t *request = NULL;
    const int status = MCA_PML_CALL(isend(note, bytes, MPI_BYTE, rank, NOTE_TAG,
                                          MCA_PML_BASE_SEND_STANDARD, MPI_COMM_WORLD, &request));
    return OMPI_SUCCESS == status ? request : NULL;
}

int osc_rdma_world_receive(void *note, size_t *bytes)
{
    int found = 0;
    ompi_status_public_t status;
    if (OMPI_SUCCESS
            != MCA_PML_CALL(iprobe(MPI_ANY_SOURCE, NOTE_TAG, MPI_COMM_WORLD, &found, &status))
        || !found
        || OMPI_SUCCESS
               != MCA_PML_CALL(recv(note, *bytes, MPI_BYTE, status.MPI_SOURCE, NOTE_TAG,
                                    MPI_COMM_WORLD, &status))) {
        return -1;
    }
    *bytes = status._ucount;
    return status.MPI_SOURCE;
}

void osc_rdma_world_abort(void)
{
    (void) ompi_mpi_abort(MPI_COMM_WORLD, MPI_ERR_OTHER);
    _Exit(MPI_ERR_OTHER);
}
