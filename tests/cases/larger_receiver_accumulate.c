/* ranks: 2 */
/* The target of an accumulate may name more elements than the origin gives, and the result of a
 * fetching one more than the target has. Only as many as are sent are combined or filled. */
#include "check.h"

enum { SENT = 3, ROOM = 8, UNTOUCHED = -1 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), add[ROOM], old[ROOM];
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof add, MPI_COMM_WORLD);
        for (int i = 0; i < ROOM; i++) {
            add[i] = 1 + i;
            old[i] = UNTOUCHED;
        }
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Accumulate(add, SENT, MPI_INT, peer, w.at[peer], ROOM, MPI_INT, MPI_SUM, w.win);
        MPI_Get_accumulate(add, SENT, MPI_INT, old, ROOM, MPI_INT, peer, w.at[peer], SENT, MPI_INT,
                           MPI_SUM, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        for (int i = 0; i < ROOM; i++) {
            CHECK(old[i], i < SENT ? add[i] : UNTOUCHED);
            CHECK(((int *) w.base)[i], i < SENT ? 2 * add[i] : 0);
        }
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
