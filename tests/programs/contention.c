/* ranks: 4 */
/* mca: */
/* mca: osc_rdma_acc_single_intrinsic=1 */
/* Each element is atomic at any count, whoever updates it. See contention.h. */
#include "contention.h"

int main(void)
{
    return contention_main();
}
