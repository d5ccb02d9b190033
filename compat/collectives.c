/* SPDX-License-Identifier: BSD-3-Clause */
#include "compat/collectives.h"

#include "compat/runtime.h"
#include "ompi/mca/coll/base/coll_tags.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/mca/pml/pml.h"

static void require(int status)
{
    if (OMPI_SUCCESS != status) {
        osc_rdma_abort("a collective failed (error %d)", status);
    }
}

void osc_rdma_allgather(const void *mine, void *all, size_t bytes, ompi_communicator_t *comm)
{
    require(comm->c_coll->coll_allgather(mine, (int) bytes, MPI_BYTE, all, (int) bytes, MPI_BYTE,
                                         comm, comm->c_coll->coll_allgather_module));
}

void osc_rdma_allreduce(void *words, size_t bytes, ompi_op_t *op, ompi_communicator_t *comm)
{
    assert(0 == bytes % sizeof(uint64_t));
    require(comm->c_coll->coll_allreduce(MPI_IN_PLACE, words, (int) (bytes / sizeof(uint64_t)),
                                         MPI_UINT64_T, op, comm,
                                         comm->c_coll->coll_allreduce_module));
}

void osc_rdma_send_to(int rank, const void *data, size_t bytes, ompi_communicator_t *comm)
{
    require(MCA_PML_CALL(send(data, bytes, MPI_BYTE, rank, MCA_COLL_BASE_TAG_GATHER,
                              MCA_PML_BASE_SEND_STANDARD, comm)));
}

void osc_rdma_receive_from(int rank, void *data, size_t bytes, ompi_communicator_t *comm)
{
    require(MCA_PML_CALL(
        recv(data, bytes, MPI_BYTE, rank, MCA_COLL_BASE_TAG_GATHER, comm, MPI_STATUS_IGNORE)));
}

void osc_rdma_allgather_among(const int *ranks, int count, const void *mine, void *all,
                              size_t bytes, ompi_communicator_t *comm)
{
    if (ompi_comm_rank(comm) != ranks[0]) {
        osc_rdma_send_to(ranks[0], mine, bytes, comm);
        osc_rdma_receive_from(ranks[0], all, (size_t) count * bytes, comm);
        return;
    }
    memcpy(all, mine, bytes);
    for (int i = 1; i < count; i++) {
        osc_rdma_receive_from(ranks[i], (char *) all + (size_t) i * bytes, bytes, comm);
    }
    for (int i = 1; i < count; i++) {
        osc_rdma_send_to(ranks[i], all, (size_t) count * bytes, comm);
    }
}
