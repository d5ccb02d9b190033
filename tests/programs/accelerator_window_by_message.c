/* ranks: 4 */
/* hosts: 5.0+ */
/* setups: node message tcp pml-ucx sim-hosts */
/* mca: accelerator=sim */
/* routes: self=direct* unmapped=* remote=* btl=* */
/* With no NIC that reaches it, window memory on an accelerator is served by its owner's CPU. Only a
 * dynamic window cannot know in time to do without its NIC, and says so at the attach. */
#include "device.h"

static void check_routes(void)
{
    MPI_Win win;
    int host;
    MPI_Win_create(3 == world_rank() ? array_make(true).address : &host, sizeof host, 1,
                   MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    CHECK(has_route(win, "self:direct,node:message"), true);
    CHECK(has_route(win, "rdma"), false);
    MPI_Win_free(&win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    check_routes();
    check_window_on_device(CREATE);

    window w = window_open(DYNAMIC, sizeof(int), MPI_COMM_WORLD);
    if (has_route(w.win, "rdma")) {
        MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
        CHECK_CLASS(MPI_Win_attach(w.win, array_make(true).address, sizeof(int)),
                    MPI_ERR_RMA_ATTACH);
        check_usable(&w);
    } else {
        check_window_on_device(DYNAMIC);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
