/* ranks: 2 */
/* Hundreds of windows can be alive, with open epochs, at once and stay independent. */
#include "check.h"

enum { WINDOWS = 200 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), values[WINDOWS];
    static window w[WINDOWS];
    FOR_EACH_FLAVOR (f) {
        for (int i = 0; i < WINDOWS; i++)
            w[i] = window_open(f, sizeof(int), MPI_COMM_WORLD);
        for (int i = 0; i < WINDOWS; i++) {
            values[i] = i + 1;
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w[i].win);
            MPI_Put(&values[i], 1, MPI_INT, peer, w[i].at[peer], 1, MPI_INT, w[i].win);
        }
        for (int i = WINDOWS - 1; i >= 0; i--)
            MPI_Win_unlock(peer, w[i].win);
        for (int i = 0; i < WINDOWS; i++) {
            local_begin(&w[i]);
            CHECK(*(int *) w[i].base, i + 1);
            local_end(&w[i]);
            window_close(&w[i]);
        }
    }
    MPI_Finalize();
    return 0;
}
