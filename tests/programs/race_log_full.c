/* ranks: 2 */
/* setups: node tcp */
/* mca: osc_rdma_check=1 osc_rdma_check_memory=1MB */
/* expect-output: has stopped checking some calls */
/* expect-output: race: in window "afterwards" */
/* expect-output: \A(?![\s\S]*in window "flood") */
/* A full log says so, takes no more memory, raises no false alarm, and is used again later. */
#include <malloc.h>

#include "races.h"

enum { CALLS = 100000, MOST_GROWTH = 6 << 20 };

static size_t heap_bytes(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* The first sum's digest is stale by the end, through calls that the log has no room for. */
static void flood(window *w, bool flushes)
{
    static const int one = 1;
    const size_t before = heap_bytes();
    for (int i = 0; i < CALLS && 0 == w->rank; i++) {
        ACCUMULATE(w, &one, MPI_INT, int_at(w, 0 != i && i < CALLS - 1), MPI_SUM);
        if (flushes) {
            MPI_Win_flush_local(TARGET, w->win);
        }
        if (flushes && 0 == i % 100) {
            MPI_Win_flush(TARGET, w->win);
        }
    }
    MPI_Barrier(w->comm);
    CHECK_AT_MOST(heap_bytes(), before + MOST_GROWTH);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    window w = scene_open("flood");
    MPI_Win_fence(0, w.win);
    flood(&w, false);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
    MPI_Win_lock_all(0, w.win);
    flood(&w, true);
    MPI_Win_unlock_all(w.win);
    local_begin(&w);
    CHECK(((int *) w.base)[0] + ((int *) w.base)[1], TARGET == w.rank ? 2 * CALLS : 0);
    local_end(&w);

    MPI_Win_fence(0, w.win);
    MPI_Win_set_name(w.win, "afterwards");
    PUT(&w, &w.rank, 0);
    MPI_Win_fence(0, w.win);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
