/* ranks: 2 */
/* setups: uct */
/* routes: none */
/* mca: osc=rdma osc_rdma_paths=rdma btl=self,sm,uct btl_uct_memory_domains=posix */
/* mca: osc=rdma osc_rdma_paths=rdma btl=self,sm,uct btl_uct_memory_domains=cma */
/* mca: osc=rdma osc_rdma_paths=rdma btl=self,sm,uct btl_uct_memory_domains=sysv */
/* expect-output: no BTL with RDMA and atomics reaches all ranks */
/* The software transports of btl/uct claim atomics that they lack. Asked for the rdma path alone,
 * every rank gets an error rather than a call through a null pointer. */
#include "support.h"

int main(void)
{
    MPI_Win win;
    int memory = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win),
                MPI_ERR_WIN);
    MPI_Finalize();
    return 0;
}
