/* ranks: 2 */
/* setups: tcp tcp-links message */
/* mca: osc_rdma_async_progress=1 */
/* With the progress thread, a whole passive epoch by messages finishes while the target makes no
 * MPI call. The target learns that from a last put, which follows the unlock. */
#include "support.h"

enum { ORIGIN, TARGET };
enum { COUNT = 200000, FLAG = COUNT, PATIENCE_SECONDS = 20 };

static void access_target(const window *w)
{
    static int values[COUNT], fetched[COUNT];
    const MPI_Aint at = w->at[TARGET];
    const int one = 1;
    int old = -1;
    for (int i = 0; i < COUNT; i++) {
        values[i] = i;
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
    MPI_Put(values, COUNT, MPI_INT, TARGET, at, COUNT, MPI_INT, w->win);
    MPI_Win_flush(TARGET, w->win);
    MPI_Accumulate(values, COUNT, MPI_INT, TARGET, at, COUNT, MPI_INT, MPI_SUM, w->win);
    MPI_Fetch_and_op(&one, &old, MPI_INT, TARGET, at + 4, MPI_NO_OP, w->win);
    MPI_Win_flush(TARGET, w->win);
    MPI_Get(fetched, COUNT, MPI_INT, TARGET, at, COUNT, MPI_INT, w->win);
    MPI_Win_unlock(TARGET, w->win);
    CHECK(old, 2);
    for (int i = 0; i < COUNT; i++) {
        CHECK(fetched[i], 2 * i);
    }

    MPI_Win_lock_all(0, w->win);
    MPI_Put(&one, 1, MPI_INT, TARGET, at + FLAG * (MPI_Aint) sizeof(int), 1, MPI_INT, w->win);
    MPI_Win_unlock_all(w->win);
}

static void compute(const window *w)
{
    const volatile int *mine = w->base;
    const double give_up = seconds() + PATIENCE_SECONDS;
    while (0 == mine[FLAG] && seconds() < give_up) {
    }
    CHECK(mine[FLAG], 1);
    CHECK(mine[COUNT - 1], 2 * (COUNT - 1));
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, (COUNT + 1) * sizeof(int), MPI_COMM_WORLD);
        CHECK(has_route(w.win, ":message"), true);
        if (ORIGIN == w.rank) {
            await_rank(TARGET);
            linger(0.02); /* the target has left MPI_Send by now */
            access_target(&w);
        } else {
            signal_rank(ORIGIN);
            compute(&w);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
