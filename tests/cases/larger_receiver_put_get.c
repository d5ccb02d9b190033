/* ranks: 2 */
/* As with send and receive, the receiving side of a put or get may name more elements than are
 * sent. The first ones are filled, and the rest stay as they were. */
#include "check.h"

enum { SENT = 3, ROOM = 8, UNTOUCHED = -1 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), out[ROOM], in[ROOM];
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof out, MPI_COMM_WORLD);
        int *mine = w.base;
        for (int i = 0; i < ROOM; i++) {
            out[i] = 10 + i;
            in[i] = UNTOUCHED;
        }
        MPI_Win_fence(0, w.win);
        MPI_Put(out, SENT, MPI_INT, peer, w.at[peer], ROOM, MPI_INT, w.win);
        MPI_Win_fence(0, w.win);
        for (int i = 0; i < ROOM; i++)
            CHECK(mine[i], i < SENT ? 10 + i : 0);
        MPI_Get(in, ROOM, MPI_INT, peer, w.at[peer], SENT, MPI_INT, w.win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
        for (int i = 0; i < ROOM; i++)
            CHECK(in[i], i < SENT ? 10 + i : UNTOUCHED);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
