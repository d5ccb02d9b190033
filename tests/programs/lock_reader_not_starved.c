/* ranks: 3 */
/* setups: node message tcp sim-full */
/* A shared lock, and MPI_Win_lock_all, are granted although exclusive locks keep coming. */
#include "support.h"

enum { READER = 2, PATIENCE_SECONDS = 10 };

/* Keeps locking its own window until the reader has written to it. */
static void write_until_read(window *w, int syncs, double hold_seconds)
{
    int seen = 0;
    for (const double end = seconds() + PATIENCE_SECONDS; !seen && seconds() < end;) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->win);
        for (int i = 0; i < syncs; i++) {
            MPI_Win_sync(w->win);
        }
        linger(hold_seconds);
        seen = *(volatile int *) w->base;
        MPI_Win_unlock(w->rank, w->win);
    }
    CHECK(seen, 1);
}

static void tell_writers(window *w, bool lock_all)
{
    const int one = 1;
    linger(0.02);
    if (lock_all) {
        MPI_Win_lock_all(0, w->win);
    }
    for (int writer = 0; writer < READER; writer++) {
        if (!lock_all) {
            MPI_Win_lock(MPI_LOCK_SHARED, writer, 0, w->win);
        }
        MPI_Put(&one, 1, MPI_INT, writer, w->at[writer], 1, MPI_INT, w->win);
        if (!lock_all) {
            MPI_Win_unlock(writer, w->win);
        }
    }
    if (lock_all) {
        MPI_Win_unlock_all(w->win);
    }
}

static void race(bool lock_all, int syncs, double hold_seconds)
{
    window w = window_open(ALLOCATE, sizeof(int), MPI_COMM_WORLD);
    if (READER == w.rank) {
        tell_writers(&w, lock_all);
    } else {
        write_until_read(&w, syncs, hold_seconds * (2 + w.rank));
    }
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    /* For some number of calls, a writer makes progress only while it holds the lock. */
    for (int syncs = 0; syncs < 10; syncs++) {
        race(false, syncs, 0);
    }
    /* One writer or the other holds a lock nearly all the time. */
    race(true, 0, 0.003);
    MPI_Finalize();
    return 0;
}
