/* ranks: 2 */
/* MPI_Win_shared_query succeeds on allocated and created windows (MPI-4.1). It gives the real
 * memory of the caller and of a peer that is mapped here, and size zero for any other. */
#include "support.h"

static void check_query(const window *w, int rank, bool is_mapped)
{
    MPI_Aint size = -1;
    int unit = -1, *theirs;
    MPI_Win_shared_query(w->win, rank, &size, &unit, &theirs);
    CHECK(size, is_mapped ? sizeof(int) : 0);
    if (is_mapped) {
        CHECK(unit, 1);
        MPI_Win_lock_all(0, w->win);
        MPI_Win_sync(w->win);
        CHECK(*theirs, 70 + rank);
        MPI_Win_unlock_all(w->win);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        if (f == DYNAMIC)
            continue;
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        local_begin(&w);
        *(int *) w.base = 70 + w.rank;
        local_end(&w);
        check_query(&w, w.rank, true);
        check_query(&w, peer, has_route(w.win, "node:direct"));
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
