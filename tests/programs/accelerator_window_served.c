/* ranks: 4 */
/* hosts: 5.0+ */
/* setups: sim-* */
/* mca: accelerator=sim btl_sim_accelerator=1 */
/* routes: self=*rdma */
/* A BTL with MCA_BTL_FLAGS_ACCELERATOR_RDMA serves window memory on an accelerator, created or
 * attached, also for the rank that owns it. */
#include "device.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    check_window_on_device(CREATE);
    check_window_on_device(DYNAMIC);
    MPI_Finalize();
    return 0;
}
