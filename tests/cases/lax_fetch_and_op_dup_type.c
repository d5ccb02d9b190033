/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): MPI_Fetch_and_op is given a
 * duplicate of a basic type, where the standard asks for the predefined type itself. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype counter;
    MPI_Type_dup(MPI_LONG, &counter);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(long), MPI_COMM_WORLD);
        long step = 5, before;
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        for (int i = 0; i < 3; i++) {
            MPI_Fetch_and_op(&step, &before, counter, peer, w.at[peer], MPI_SUM, w.win);
            MPI_Win_flush(peer, w.win);
            CHECK(before, i * step);
        }
        MPI_Win_unlock(peer, w.win);
        window_close(&w);
    }
    MPI_Type_free(&counter);
    MPI_Finalize();
    return 0;
}
