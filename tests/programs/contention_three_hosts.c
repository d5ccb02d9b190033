/* ranks: 6 */
/* nodes: 3 */
/* setups: tcp sim-hosts */
/* mca: */
/* mca: osc_rdma_acc_single_intrinsic=1 */
/* The owner, a rank on its node and ranks of two other hosts update the same elements. */
#include "contention.h"

int main(void)
{
    return contention_main();
}
