/* ranks: 2 */
/* setups: node message tcp sim-full sim-ugni */
/* MPI_Finalize neither hangs nor crashes over small operations that were never completed, and so
 * may still be queued or merged. Each is carried out once. */
#include "support.h"

enum { CALLS = 20, FLUSHED = 7, PUT = 8, TO_GET = 9, UNTOUCHED = -1 };

/* Static, so that it can be read after MPI_Finalize. */
static struct {
    int64_t flushed, puts[CALLS], sums[CALLS], to_get[CALLS];
} memory;

static int64_t got[CALLS];

static MPI_Aint cell(const int64_t *address)
{
    return address - &memory.flushed;
}

static void leave_queued(MPI_Win win, int peer)
{
    static const int64_t flushed = FLUSHED, put = PUT, one = 1;
    MPI_Put(&flushed, 1, MPI_INT64_T, peer, cell(&memory.flushed), 1, MPI_INT64_T, win);
    MPI_Win_flush(peer, win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < CALLS; i++) {
        MPI_Accumulate(&one, 1, MPI_INT64_T, peer, cell(&memory.sums[i]), 1, MPI_INT64_T, MPI_SUM,
                       win);
    }
    for (int i = 0; i < CALLS; i++) {
        MPI_Get(&got[i], 1, MPI_INT64_T, peer, cell(&memory.to_get[i]), 1, MPI_INT64_T, win);
    }
    for (int i = 0; i < CALLS; i++) {
        MPI_Put(&put, 1, MPI_INT64_T, peer, cell(&memory.puts[i]), 1, MPI_INT64_T, win);
    }
}

int main(void)
{
    MPI_Win win;
    MPI_Init(NULL, NULL);
    for (int i = 0; i < CALLS; i++) {
        memory.to_get[i] = TO_GET;
        got[i] = UNTOUCHED;
    }
    MPI_Win_create(&memory, sizeof memory, sizeof(int64_t), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(0, win);
    leave_queued(win, 1 - world_rank());
    MPI_Finalize();

    CHECK(memory.flushed, FLUSHED);
    for (int i = 0; i < CALLS; i++) {
        CHECK(memory.puts[i], PUT);
        CHECK(memory.sums[i], 1);
        CHECK(got[i], TO_GET);
        CHECK(memory.to_get[i], TO_GET);
    }
    return 0;
}
