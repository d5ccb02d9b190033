#include "faults.h"

static info_value_t usual[FLAVORS];

void faults_init(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

int ranks_where(bool condition)
{
    int count = condition;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

bool path_is_allowed(const char *path)
{
    const char *paths = getenv("OMPI_MCA_osc_rdma_paths");
    return NULL == paths || NULL != strstr(paths, path);
}

int try_window(window *w, int flavor, MPI_Aint bytes)
{
    static _Alignas(64) char memory[SMALL_BYTES];
    *w = (window){.comm = MPI_COMM_WORLD, .flavor = flavor, .rank = world_rank(), .base = memory};
    switch (flavor) {
    case ALLOCATE:
        return PMPI_Win_allocate(bytes, 1, MPI_INFO_NULL, w->comm, &w->base, &w->win);
    case SHARED:
        return PMPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, w->comm, &w->base, &w->win);
    case CREATE:
        return PMPI_Win_create(memory, SMALL_BYTES, 1, MPI_INFO_NULL, w->comm, &w->win);
    default:
        return PMPI_Win_create_dynamic(MPI_INFO_NULL, w->comm, &w->win);
    }
}

void check_outcome(window *w, int status, const char *routes)
{
    static const char *const names[] = {"allocate", "create", "dynamic", "shared"};
    check_flavor = names[w->flavor];
    CHECK(ranks_where(MPI_SUCCESS == status), REFUSED == routes ? 0 : world_size());
    if (REFUSED == routes) {
        return;
    }
    CHECK_TEXT(info_value(w->win, "osc_rdma_routes").text, routes);
    MPI_Aint mine = 0;
    if (DYNAMIC == w->flavor) {
        MPI_Win_attach(w->win, w->base, SMALL_BYTES);
        MPI_Get_address(w->base, &mine);
    }
    MPI_Allgather(&mine, 1, MPI_AINT, w->at, 1, MPI_AINT, w->comm);
    check_usable(w);
    MPI_Win_free(&w->win);
}

void check_recovered(void)
{
    for (int flavor = 0; flavor < FLAVORS; flavor++) {
        window w = window_open(flavor, SMALL_BYTES, MPI_COMM_WORLD);
        usual[flavor] = info_value(w.win, "osc_rdma_routes");
        check_usable(&w);
        window_close(&w);
    }
}

const char *usual_routes(int flavor)
{
    return usual[flavor].text;
}
