/* ranks: 4 */
/* setups: node copy tcp sim-hosts */
/* mca: osc_rdma_backing_directory=/proc */
/* mca: */
/* No file can be made in the backing directory (/proc refuses root too): on all ranks, or, in the
 * run that names none, on rank 0 alone. See faults.h. */
#include "faults.h"

/* Without shared memory a neighbour is reached as a rank on another host is. */
static const char *routes_left(void)
{
    MPI_Comm node;
    int neighbours;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    if (NULL != getenv("OMPI_MCA_btl_sim_profile")) {
        return "self:direct+rdma,node:rdma,remote:rdma";
    }
    if (neighbours < world_size()) {
        return "self:direct,node:message,remote:message";
    }
    return path_is_allowed("message") ? "self:direct,node:message" : REFUSED;
}

int main(void)
{
    if (0 == rank_before_init()) {
        setenv("OMPI_MCA_osc_rdma_backing_directory", "/proc", 0);
    }
    faults_init();
    const char *routes = routes_left();
    for (int flavor = 0; flavor <= SHARED; flavor++) {
        window w;
        const int status = try_window(&w, flavor, SMALL_BYTES);
        check_outcome(&w, status, SHARED == flavor ? REFUSED : routes);
    }

    /* A window that shares nothing has no need of the directory. */
    window alone = window_open(CREATE, sizeof(int), MPI_COMM_SELF);
    CHECK(has_route(alone.win, "self:"), true);
    window_close(&alone);
    MPI_Finalize();
    return 0;
}
