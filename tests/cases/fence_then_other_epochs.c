/* ranks: 2 */
/* A closing fence without MPI_MODE_NOSUCCEED opens no epoch unless communication follows,
 * so lock, lock_all or post and start may come next. */
#include "check.h"

static void add_one(window *w)
{
    static const int one = 1;
    int peer = 1 - w->rank;
    MPI_Accumulate(&one, 1, MPI_INT, peer, w->at[peer], 1, MPI_INT, MPI_SUM, w->win);
}

static void fence_epoch(window *w)
{
    MPI_Barrier(w->comm);
    MPI_Win_fence(0, w->win);
    add_one(w);
    MPI_Win_fence(0, w->win);
    MPI_Barrier(w->comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        fence_epoch(&w);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w.win);
        add_one(&w);
        MPI_Win_unlock(peer, w.win);

        fence_epoch(&w);
        MPI_Win_lock_all(0, w.win);
        add_one(&w);
        MPI_Win_unlock_all(w.win);

        fence_epoch(&w);
        MPI_Win_post(world, 0, w.win);
        MPI_Win_start(world, 0, w.win);
        add_one(&w);
        MPI_Win_complete(w.win);
        MPI_Win_wait(w.win);
        CHECK(*(int *) w.base, 6);
        window_close(&w);
    }
    MPI_Group_free(&world);
    MPI_Finalize();
    return 0;
}
