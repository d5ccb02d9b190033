/* ranks: 3 */
/* setups: sim-full */
/* mca: osc_rdma_report=1 osc_rdma_acc_single_intrinsic=1 */
/* expect-output: same node +rdma .*\n +NIC +btl/sim */
/* expect-output: atomics +3 native, 3 looped, 0 locked */
/* The report tells native atomics from loops. */
#include "report.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    work_on(ALLOCATE, "table", 0);
    MPI_Finalize();
    return 0;
}
