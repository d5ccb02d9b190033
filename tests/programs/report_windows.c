/* ranks: 3 */
/* setups: node */
/* slow */
/* For the scripts report_file and trace: many windows, one with a hostile name that is never freed,
 * every kind of epoch, and a rank 2 that waits for a lock. TRACE_PUTS adds that many puts. */
#include "races.h"

enum { UNNAMED_WINDOWS = 20 };

static const int value = 1;

static void in_every_epoch(window *w)
{
    MPI_Win_fence(0, w->win);
    PUT(w, &value, w->rank);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    pscw_begin(w);
    pscw_end(w);
    MPI_Barrier(w->comm);
    if (0 == w->rank) {
        acquire(MPI_LOCK_EXCLUSIVE, TARGET, w->win);
    }
    MPI_Barrier(w->comm);
    if (2 == w->rank) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
        PUT(w, &value, 0);
    }
    if (0 == w->rank) {
        linger(0.5);
    }
    if (TARGET != w->rank) {
        MPI_Win_unlock(TARGET, w->win);
    }
    MPI_Barrier(w->comm);
}

int main(void)
{
    const char *puts = getenv("TRACE_PUTS");
    MPI_Init(NULL, NULL);
    window w = scene_open("\"a\\b\"\n\xc3\xa9\xff%s");
    in_every_epoch(&w);
    MPI_Win_lock_all(0, w.win);
    for (long left = NULL != puts ? strtol(puts, NULL, 10) : 0; left > 0; left--) {
        PUT(&w, &value, w.rank);
        MPI_Win_flush(TARGET, w.win);
    }
    MPI_Win_unlock_all(w.win);
    for (int i = 0; i < UNNAMED_WINDOWS && 0 != w.rank; i++) {
        window own = window_open(ALLOCATE, sizeof value, MPI_COMM_SELF);
        window_close(&own);
    }
    MPI_Finalize();
    return 0;
}
