/* ranks: 3 */
/* setups: node */
/* mca: osc_rdma_report=1 */
/* expect-output: report for "shared table", summed over 3 ranks\n +self +direct .*\n +same node +direct */
/* expect-output: put +3 calls, 48 bytes\n +fetch_and_op +6 calls, 48 bytes\n +atomics +0 native, 0 looped, 6 locked\n +waiting .*\n +hint .*acc_single_intrinsic */
/* expect-output: report for "own memory".*\n.*\n +same node +copy\+mailbox +the memory is private */
/* expect-output: hint +with MPI_Win_allocate */
/* The report names the routes, counts the calls, and gives the hints that would help. */
#include "report.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    work_on(ALLOCATE, "shared table", 0);
    work_on(CREATE, "own memory", 0);
    MPI_Finalize();
    return 0;
}
