/* ranks: 4 */
/* setups: node copy tcp sim-hosts */
/* mca: osc_rdma_backing_directory=/proc */
/* mca: osc_rdma_backing_directory=/no/such/directory */
/* mca: */
/* routes: self=* mapped=* unmapped=* remote=* btl=* */
/* No file can be made in the backing directory (/proc refuses root too): on all ranks, or, in the
 * run that names none, on rank 0 alone. See faults.h. */
#include "faults.h"

int main(void)
{
    if (0 == rank_before_init()) {
        setenv("OMPI_MCA_osc_rdma_backing_directory", "/proc", 0);
    }
    faults_init();
    for (int flavor = 0; flavor <= SHARED; flavor++) {
        window w;
        const int status = try_window(&w, flavor, SMALL_BYTES);
        check_outcome(&w, status);
    }

    /* A window that shares nothing has no need of the directory. */
    window alone = window_open(CREATE, sizeof(int), MPI_COMM_SELF);
    CHECK(has_route(alone.win, "self:"), true);
    window_close(&alone);
    MPI_Finalize();
    return 0;
}
