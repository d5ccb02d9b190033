/* ranks: 2 */
/* A region of size zero can be attached and detached like any other, and a dynamic window
 * may be freed while memory is still attached. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static int nothing[1];
    window w = window_open(DYNAMIC, sizeof(int), MPI_COMM_WORLD);
    int peer = 1 - w.rank, value = 5;
    MPI_Win_attach(w.win, nothing, 0);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
    MPI_Put(&value, 1, MPI_INT, peer, w.at[peer], 1, MPI_INT, w.win);
    MPI_Win_unlock(peer, w.win);
    MPI_Win_detach(w.win, nothing);
    local_begin(&w);
    CHECK(*(int *) w.base, 5);
    local_end(&w);
    MPI_Win_free(&w.win);
    memory_free(w.base);
    MPI_Finalize();
    return 0;
}
