/* ranks: 4 */
/* setups: tcp */
/* mca: osc_rdma_report=1 */
/* expect-output: other nodes +message .*\n +note +no BTL with RDMA */
/* expect-output: hint .*osc_rdma_async_progress=1 */
/* The report says why messages are used, and notices a target that computes. */
#include "report.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    work_on(ALLOCATE, "table", 0.5);
    MPI_Finalize();
    return 0;
}
