/* ranks: 2 */
/* Epochs opened on the empty group close at once, by wait or by test,
 * and leave the window ready for a real epoch. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), value = 8;
    MPI_Group world, other;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &peer, &other);

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        for (int round = 0; round < 20; round++) {
            MPI_Win_post(MPI_GROUP_EMPTY, 0, w.win);
            MPI_Win_start(MPI_GROUP_EMPTY, 0, w.win);
            MPI_Win_complete(w.win);
            if (round % 2)
                MPI_Win_wait(w.win);
            else
                for (int done = 0; !done;)
                    MPI_Win_test(w.win, &done);
        }
        MPI_Barrier(w.comm);
        MPI_Win_post(other, 0, w.win);
        MPI_Win_start(other, 0, w.win);
        MPI_Put(&value, 1, MPI_INT, peer, w.at[peer], 1, MPI_INT, w.win);
        MPI_Win_complete(w.win);
        MPI_Win_wait(w.win);
        CHECK(*(int *) w.base, value);
        window_close(&w);
    }
    MPI_Group_free(&other);
    MPI_Group_free(&world);
    MPI_Finalize();
    return 0;
}
