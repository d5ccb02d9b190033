/* ranks: 2 */
/* setups: ofi-shm */
/* mca: btl=self,sm,ofi,sim btl_sim_profile=full osc_rdma_btls=ofi,sim */
/* mca: btl=self,sm,ofi,sim btl_sim_profile=full osc_rdma_btls=sim,ofi */
/* routes: btl=* */
/* Of two BTLs that could carry a window, it takes the one that osc_rdma_btls names first. */
#include "support.h"

int main(void)
{
    MPI_Init(NULL, NULL);
    window w = window_open(CREATE, sizeof(int), MPI_COMM_WORLD);
    CHECK_TEXT(info_value(w.win, "osc_rdma_btl").text,
               mca_is("osc_rdma_btls", "sim,ofi") ? "sim" : "ofi");
    check_usable(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
