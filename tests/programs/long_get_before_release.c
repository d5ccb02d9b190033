/* ranks: 2 */
/* setups: tcp */
/* mca: btl_tcp_sndbuf=32768 btl_tcp_rcvbuf=32768 */
/* A long get is sent straight from the target's window, and small socket buffers keep it there for
 * a while. The unlock or complete that rides behind it must not let the target overwrite it. */
#include "support.h"

enum { ORIGIN, TARGET };
enum { BYTES = 1 << 20, ROUNDS = 10 };

static unsigned char fetched[BYTES];

static void get(const window *w)
{
    MPI_Get(fetched, BYTES, MPI_BYTE, TARGET, w->at[TARGET], BYTES, MPI_BYTE, w->win);
}

static void under_locks(const window *w, int round)
{
    if (ORIGIN == w->rank) {
        acquire(MPI_LOCK_SHARED, TARGET, w->win);
        signal_rank(TARGET);
        get(w);
        MPI_Win_unlock(TARGET, w->win);
    } else {
        await_rank(ORIGIN);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
        memset(w->base, round + 1, BYTES);
        MPI_Win_unlock(TARGET, w->win);
    }
}

static void under_post_and_start(const window *w, int round)
{
    MPI_Group other = group_of_rank(1 - w->rank);
    if (ORIGIN == w->rank) {
        MPI_Win_start(other, 0, w->win);
        get(w);
        MPI_Win_complete(w->win);
    } else {
        MPI_Win_post(other, 0, w->win);
        MPI_Win_wait(w->win);
        memset(w->base, round + 1, BYTES);
    }
    MPI_Group_free(&other);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, BYTES, MPI_COMM_WORLD);
        for (int round = 0; round < ROUNDS; round++) {
            (round % 2 ? under_locks : under_post_and_start)(&w, round);
            CHECK(ORIGIN == w.rank ? bytes_other_than(round, fetched, BYTES) : 0, 0);
            MPI_Barrier(w.comm);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
