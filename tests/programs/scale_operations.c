/* ranks: 2 */
/* setups: node copy message tcp sim-full */
/* limit: 600 */
/* slow */
/* Ten million operations in one epoch take time in proportion, and no more memory than a few. */
#include "scaling.h"

enum { OPERATIONS = 10000000, SLOTS = 1000 };

static void use_epoch(int operations)
{
    static const int64_t one = 1;
    const int peer = 1 - world_rank();
    window w = window_open(CREATE, 2 * sizeof one * SLOTS, MPI_COMM_WORLD);
    MPI_Win_fence(0, w.win);
    for (int i = 0; i < operations / 2; i++) {
        const MPI_Aint at = w.at[peer] + 2 * (MPI_Aint) sizeof one * (i % SLOTS);
        MPI_Accumulate(&one, 1, MPI_INT64_T, peer, at, 1, MPI_INT64_T, MPI_SUM, w.win);
        MPI_Put(&one, 1, MPI_INT64_T, peer, at + (MPI_Aint) sizeof one, 1, MPI_INT64_T, w.win);
    }
    MPI_Win_fence(0, w.win);
    for (int i = 0; i < 2 * SLOTS; i++) {
        CHECK(((int64_t *) w.base)[i], i % 2 ? 1 : operations / 2 / SLOTS);
    }
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    check_linear(use_epoch, OPERATIONS, 0);
    MPI_Finalize();
    return 0;
}
