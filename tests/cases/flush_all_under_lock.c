/* ranks: 2 */
/* MPI_Win_flush_all also completes operations to a target locked with MPI_Win_lock. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        if (w.rank == 0) {
            int sent = 7, fetched = 0;
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
            MPI_Put(&sent, 1, MPI_INT, 1, w.at[1], 1, MPI_INT, w.win);
            MPI_Win_flush(1, w.win);
            MPI_Get(&fetched, 1, MPI_INT, 1, w.at[1], 1, MPI_INT, w.win);
            MPI_Win_flush_all(w.win);
            CHECK(fetched, sent);
            MPI_Win_unlock(1, w.win);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
