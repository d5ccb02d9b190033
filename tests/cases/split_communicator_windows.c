/* ranks: 6 */
/* Windows created at the same moment on the parts of a split communicator share nothing,
 * and targets are named by their rank in that part. */
#include "check.h"

enum { ROUNDS = 5 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int me = world_rank();
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, me % 3, -me, &pair);
    FOR_EACH_FLAVOR (f) {
        for (int round = 1; round <= ROUNDS; round++) {
            MPI_Barrier(MPI_COMM_WORLD);
            window w = window_open(f, sizeof(int), pair);
            int peer = 1 - w.rank, value = 10 * round + me;
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w.win);
            MPI_Accumulate(&value, 1, MPI_INT, peer, w.at[peer], 1, MPI_INT, MPI_SUM, w.win);
            MPI_Win_unlock(peer, w.win);
            MPI_Barrier(MPI_COMM_WORLD);
            local_begin(&w);
            CHECK(*(int *) w.base, 10 * round + (me + 3) % 6);
            local_end(&w);
            window_close(&w);
        }
    }
    MPI_Comm_free(&pair);
    MPI_Finalize();
    return 0;
}
