/* ranks: 1 */
/* setups: node tcp sim-hosts */
/* A parent that shares a window with one spawned worker after another keeps no memory mapped for
 * those that have gone. Open MPI needs btl/tcp to reach them. */
#include "resources.h"
#include <unistd.h>

enum { WARM_UP = 2, WORKERS = 10, ALLOWED_MIB = 64 };

static void meet(MPI_Comm inter, int is_worker)
{
    int cell = 0, value = 9;
    MPI_Comm both;
    MPI_Win win;
    MPI_Intercomm_merge(inter, is_worker, &both);
    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, both, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&value, 1, MPI_INT, !is_worker, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    CHECK(cell, value);
    MPI_Win_free(&win);
    MPI_Comm_free(&both);
    MPI_Comm_disconnect(&inter);
}

int main(int argc, char **argv)
{
    setenv("PMIX_MCA_gds", "hash", 1); /* the default of 4.1 keeps 8 MiB for each spawned job */
    MPI_Init(&argc, &argv);
    MPI_Comm inter;
    MPI_Comm_get_parent(&inter);
    if (inter != MPI_COMM_NULL) {
        meet(inter, 1);
    } else {
        char host[256];
        long before = 0;
        MPI_Info here;
        gethostname(host, sizeof host);
        MPI_Info_create(&here);
        MPI_Info_set(here, "host", host);
        for (int i = 0; i < WORKERS; i++) {
            if (i == WARM_UP)
                before = status_bytes("VmSize:") / MIB;
            MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, here, 0, MPI_COMM_SELF, &inter,
                           MPI_ERRCODES_IGNORE);
            meet(inter, 0);
        }
        long growth_mib = status_bytes("VmSize:") / MIB - before;
        CHECK(growth_mib > ALLOWED_MIB ? growth_mib : 0, 0);
        MPI_Info_free(&here);
    }
    MPI_Finalize();
    return 0;
}
