/* ranks: 4 */
/* mca: osc_rdma_locking_mode=two_level */
/* mca: osc_rdma_locking_mode=on_demand osc_rdma_lenient=0 osc_rdma_buffer_size=1024 osc_rdma_network_max_amo=2 */
/* Random legal programs give exactly the results that MPI demands. See model.h. */
#include "model.h"

int main(void)
{
    return model_main(1);
}
