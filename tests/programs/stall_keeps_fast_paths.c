/* ranks: 2 */
/* setups: node */
/* mca: osc_rdma_stall_seconds=50 */
/* Watching for stalls leaves the fast paths on, so that a site can leave it on. */
#include "osc_rdma.h"
#include "support.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    window w = window_open(ALLOCATE, sizeof(int), MPI_COMM_WORLD);
    check_usable(&w);
    CHECK(osc_rdma_window_of(w.win)->plain, true);
    CHECK(osc_rdma_window_of(w.win)->observed, false);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
