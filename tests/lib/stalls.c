#include "stalls.h"

#include <unistd.h>

MPI_Win stall_begin(void)
{
    MPI_Win win;
    void *base;
    setenv("OMPI_MCA_osc_rdma_stall_seconds", "1", 1);
    setenv("OMPI_MCA_osc_rdma_stall_abort", "true", 1);
    MPI_Init(NULL, NULL);
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_name(win, "stuck");
    MPI_Barrier(MPI_COMM_WORLD);
    return win;
}

void stay_away(void)
{
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    printf("away: (host %.*s, process %d)\n", (int) strcspn(host, "."), host, (int) getpid());
    fflush(stdout);
    for (;;) {
        pause();
    }
}
