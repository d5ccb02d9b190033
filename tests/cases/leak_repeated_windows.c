/* ranks: 2 */
/* Creating, using and freeing windows over and over does not grow the heap. A leak shows in every
 * stretch of rounds. A pool shows in one: it is made whenever a target first happens to poll. */
#include <limits.h>

#include "resources.h"

enum { STRETCHES = 3, ROUNDS = 100, SLACK = 16 * 1024 };

static long long growth_over_rounds(int flavor)
{
    const int peer = 1 - world_rank();
    const long long before = heap_bytes();
    for (int round = 0; round < ROUNDS; round++) {
        window w = window_open(flavor, 4096, MPI_COMM_WORLD);
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w.win);
        MPI_Put(&round, 1, MPI_INT, peer, w.at[peer], 1, MPI_INT, w.win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
        CHECK(*(int *) w.base, round);
        window_close(&w);
    }
    return heap_bytes() - before;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        long long least = LLONG_MAX;
        for (int stretch = 0; stretch < STRETCHES; stretch++) {
            const long long growth = growth_over_rounds(f);
            least = growth < least ? growth : least;
        }
        CHECK(least > SLACK ? least : 0, 0);
    }
    MPI_Finalize();
    return 0;
}
