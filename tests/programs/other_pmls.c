/* ranks: 4 */
/* setups: message tcp */
/* mca: osc=rdma pml=ucx pml_ucx_tls=any pml_ucx_devices=any */
/* mca: osc=rdma pml=cm mtl=ofi opal_common_ofi_provider_include=tcp;ofi_rxm */
/* The message path works when the PML does not use the BTLs, and so has not started them. */
#include "support.h"

int main(void)
{
    /* The pretend hosts share a kernel, so UCX would take them for one. */
    setenv("UCX_TLS", "tcp,self", 1);
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (flavor) {
        window w = window_open(flavor, sizeof(int), MPI_COMM_WORLD);
        check_usable(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
