/* ranks: 2 */
/* Creating, using and freeing windows over and over does not grow the heap. */
#include "resources.h"

enum { WARM_UP = 50, ROUNDS = 200, SLACK = 32 * 1024 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        long long before = 0;
        for (int round = 0; round < WARM_UP + ROUNDS; round++) {
            if (round == WARM_UP)
                before = heap_bytes();
            window w = window_open(f, 4096, MPI_COMM_WORLD);
            MPI_Win_fence(MPI_MODE_NOPRECEDE, w.win);
            MPI_Put(&round, 1, MPI_INT, peer, w.at[peer], 1, MPI_INT, w.win);
            MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
            CHECK(*(int *) w.base, round);
            window_close(&w);
        }
        long long growth = heap_bytes() - before;
        CHECK(growth > SLACK ? growth : 0, 0);
    }
    MPI_Finalize();
    return 0;
}
