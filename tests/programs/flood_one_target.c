/* ranks: 4 */
/* setups: node message uct tcp tcp-links */
/* limit: 120 */
/* mca: osc_rdma_lenient=0 */
/* Every rank sends a million operations to one target before a single flush. The target is outside
 * MPI at first, so that queues fill. None is lost, and memory stays bounded at both ends.
 * Leniency would empty the queues at each fetch. */
#include <stddef.h>
#include <unistd.h>

#include "resources.h"

/* Queued whole, each origin's data alone would take 36 MB. */
enum { RANKS = 4, OPERATIONS = 1000000, ROUNDS = OPERATIONS / 4, WIDTH = 8, ALLOWED = 16 * MIB };

typedef struct {
    int64_t sums[WIDTH], tickets, constant;
    int64_t last[RANKS][WIDTH];
} target_t;

static void flood(const window *w, int64_t (*results)[2])
{
    static const int64_t ones[WIDTH] = {1, 1, 1, 1, 1, 1, 1, 1};
    const MPI_Aint at = w->at[0];
    const MPI_Aint own
        = at + (MPI_Aint) (offsetof(target_t, last) + (size_t) w->rank * sizeof ones);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Accumulate(ones, WIDTH, MPI_INT64_T, 0, at, WIDTH, MPI_INT64_T, MPI_SUM, w->win);
        MPI_Put(ones, WIDTH, MPI_INT64_T, 0, own, WIDTH, MPI_INT64_T, w->win);
        MPI_Fetch_and_op(ones, &results[i][0], MPI_INT64_T, 0, at + offsetof(target_t, tickets),
                         MPI_SUM, w->win);
        MPI_Get(&results[i][1], 1, MPI_INT64_T, 0, at + offsetof(target_t, constant), 1,
                MPI_INT64_T, w->win);
    }
}

int main(void)
{
    static int64_t results[ROUNDS][2];
    MPI_Init(NULL, NULL);
    memset(results, 0xff, sizeof results);
    window w = window_open(CREATE, sizeof(target_t), MPI_COMM_WORLD);
    target_t *mine = w.base;
    local_begin(&w);
    mine->constant = 42;
    local_end(&w);

    const long long before = peak_reset();
    MPI_Win_lock_all(0, w.win);
    if (0 == w.rank) {
        usleep(300000);
    }
    flood(&w, results);
    CHECK_AT_MOST(peak_bytes() - before, ALLOWED);
    MPI_Win_flush(0, w.win);
    for (int i = 0; i < ROUNDS; i++) {
        CHECK(results[i][0] > (0 == i ? -1 : results[i - 1][0]), true);
        CHECK(results[i][1], 42);
    }
    MPI_Win_unlock_all(w.win);

    local_begin(&w);
    CHECK_AT_MOST(peak_bytes() - before, ALLOWED);
    for (int i = 0; 0 == w.rank && i < WIDTH; i++) {
        CHECK(mine->sums[i], RANKS * ROUNDS);
        CHECK(mine->tickets, RANKS * ROUNDS);
        CHECK(mine->last[i % RANKS][i], 1);
    }
    local_end(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
