/* ranks: 3 */
/* setups: node tcp */
/* mca: osc_rdma_check=2 osc_rdma_stall_seconds=50 osc_rdma_trace=trace osc_rdma_report_file=report */
/* So with threads, and with every observer on at once. */
#include "model.h"

int main(void)
{
    return model_main(3);
}
