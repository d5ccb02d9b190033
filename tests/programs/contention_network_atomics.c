/* ranks: 4 */
/* setups: ofi-shm sim-* */
/* mca: osc_rdma_acc_use_amo=0 osc_rdma_acc_single_intrinsic=1 */
/* mca: osc_rdma_network_max_amo=2 osc_rdma_acc_single_intrinsic=1 osc_rdma_buffer_size=100 */
/* mca: osc_rdma_network_max_amo=25 osc_rdma_buffer_size=100 */
/* Each element is atomic, however the choice of network atomics is tuned. See contention.h. */
#include "contention.h"

int main(void)
{
    return contention_main();
}
