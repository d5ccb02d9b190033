/* ranks: 2 */
/* MPI_LOR, MPI_LAND and MPI_LXOR on a single int return the old value and update the target. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    const MPI_Op ops[] = {MPI_LOR, MPI_LAND, MPI_LXOR, MPI_LXOR};
    const int operands[] = {1, 0, 1, 1}, held[] = {0, 1, 0, 1, 0};
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        for (int i = 0; i < 4; i++) {
            int old = -1;
            MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
            MPI_Fetch_and_op(&operands[i], &old, MPI_INT, peer, w.at[peer], ops[i], w.win);
            MPI_Win_unlock(peer, w.win);
            local_begin(&w);
            CHECK(*(int *) w.base, held[i + 1]);
            CHECK(old, held[i]);
            local_end(&w);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
