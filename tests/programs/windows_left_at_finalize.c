/* ranks: 4 */
/* MPI_Finalize neither hangs nor crashes over windows that were never freed, although the ranks
 * hold different ones, regions are still attached and an epoch is still open. */
#include "support.h"

int main(void)
{
    static window windows[FLAVORS], of_half;
    MPI_Comm half;
    MPI_Init(NULL, NULL);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % 2, 0, &half);
    if (world_rank() % 2) {
        of_half = window_open(ALLOCATE, sizeof(int), half);
        MPI_Win_fence(0, of_half.win);
    }
    FOR_EACH_FLAVOR (f) {
        windows[f] = window_open(f, sizeof(int), MPI_COMM_WORLD);
        check_usable(&windows[f]);
        if (CREATE == f) {
            MPI_Win_lock_all(0, windows[f].win);
            MPI_Win_flush(0, windows[f].win);
        }
    }
    MPI_Finalize();
    return 0;
}
