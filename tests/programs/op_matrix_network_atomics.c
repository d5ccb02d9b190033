/* ranks: 2 */
/* long */
/* setups: ofi-shm sim-* */
/* mca: osc_rdma_acc_use_amo=0 */
/* mca: osc_rdma_acc_use_amo=0 osc_rdma_acc_single_intrinsic=1 */
/* mca: osc_rdma_network_max_amo=2 osc_rdma_acc_single_intrinsic=1 osc_rdma_buffer_size=100 */
/* mca: osc_rdma_network_max_amo=1000 */
/* The same results, however the choice of network atomics is tuned. See op_matrix.h. */
#include "op_matrix.h"

int main(void)
{
    return op_matrix_main();
}
