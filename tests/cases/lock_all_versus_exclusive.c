/* ranks: 4 */
/* Exclusive locks exclude each other, shared locks and lock_all: readers never see
 * a half-finished update, no update is lost, and every rank gets through. */
#include "check.h"

enum { WRITERS = 2, ROUNDS = 20, HOME = 1 };

static void write_both(window *w)
{
    int value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, HOME, 0, w->win);
    MPI_Get(&value, 1, MPI_INT, HOME, w->at[HOME], 1, MPI_INT, w->win);
    MPI_Win_flush(HOME, w->win);
    value++;
    for (int i = 0; i < 2; i++) {
        MPI_Put(&value, 1, MPI_INT, HOME, w->at[HOME] + i * (MPI_Aint) sizeof(int), 1, MPI_INT,
                w->win);
        MPI_Win_flush(HOME, w->win);
    }
    MPI_Win_unlock(HOME, w->win);
}

static void read_both(window *w, int lock_all)
{
    int seen[2];
    if (lock_all)
        MPI_Win_lock_all(0, w->win);
    else
        MPI_Win_lock(MPI_LOCK_SHARED, HOME, 0, w->win);
    MPI_Get(seen, 2, MPI_INT, HOME, w->at[HOME], 2, MPI_INT, w->win);
    if (lock_all)
        MPI_Win_unlock_all(w->win);
    else
        MPI_Win_unlock(HOME, w->win);
    CHECK(seen[1], seen[0]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, 2 * sizeof(int), MPI_COMM_WORLD);
        for (int round = 0; round < ROUNDS; round++) {
            if (w.rank < WRITERS)
                write_both(&w);
            else
                read_both(&w, (round + w.rank) % 2);
        }
        local_begin(&w);
        CHECK(((int *) w.base)[1], w.rank == HOME ? WRITERS * ROUNDS : 0);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
