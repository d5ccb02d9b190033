/* ranks: 2 */
/* MPI_Win_shared_query succeeds on allocated and created windows (MPI-4.1): it gives either
 * size zero or the peer's real memory. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        if (f == DYNAMIC)
            continue;
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        MPI_Aint size = -1;
        int unit, *theirs;
        local_begin(&w);
        *(int *) w.base = 70 + w.rank;
        local_end(&w);
        MPI_Win_shared_query(w.win, peer, &size, &unit, &theirs);
        if (size != 0) {
            CHECK(size >= (MPI_Aint) sizeof(int), 1);
            MPI_Win_lock_all(0, w.win);
            MPI_Win_sync(w.win);
            CHECK(*theirs, 70 + peer);
            MPI_Win_unlock_all(w.win);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
