/* ranks: 2 */
/* mca: osc_rdma_locking_mode=two_level */
/* mca: osc_rdma_locking_mode=on_demand */
/* What stock osc/rdma accepts without complaint, so that programs may rely on it, still works. */
#include "support.h"

enum { BYTES = 4 * sizeof(int) };

static void requests_in_active_epoch(const window *w, int peer, int value)
{
    const MPI_Aint at = w->at[peer];
    int old = -1, third = -1;
    MPI_Request requests[4];
    MPI_Rput(&value, 1, MPI_INT, peer, at, 1, MPI_INT, w->win, &requests[0]);
    MPI_Raccumulate(&value, 1, MPI_INT, peer, at + 4, 1, MPI_INT, MPI_REPLACE, w->win,
                    &requests[1]);
    MPI_Rget_accumulate(NULL, 0, MPI_INT, &old, 1, MPI_INT, peer, at + 4, 1, MPI_INT, MPI_NO_OP,
                        w->win, &requests[2]);
    MPI_Rget(&third, 1, MPI_INT, peer, at + 8, 1, MPI_INT, w->win, &requests[3]);
    MPI_Win_sync(w->win);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    CHECK(old, value);
    CHECK(third, 0);
}

static void active_epochs(const window *w, int peer)
{
    const int *mine = w->base;
    MPI_Group group = group_of_rank(peer);
    MPI_Win_sync(w->win);
    MPI_Win_fence(0, w->win);
    requests_in_active_epoch(w, peer, 1);
    MPI_Win_fence(0, w->win);
    CHECK(mine[0] + mine[1], 2);

    MPI_Win_post(group, 0, w->win);
    MPI_Win_start(group, 0, w->win);
    requests_in_active_epoch(w, peer, 2);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
    CHECK(mine[0] + mine[1], 4);
    MPI_Group_free(&group);
    MPI_Barrier(w->comm);
}

/* The inner unlock completes its operations, and the outer epoch goes on. */
static void shared_lock_inside_lock_all(window *w, int peer)
{
    const int values[] = {5, 6};
    const int *mine = w->base;
    MPI_Win_lock_all(0, w->win);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w->win);
    MPI_Put(&values[0], 1, MPI_INT, peer, w->at[peer], 1, MPI_INT, w->win);
    MPI_Win_unlock(peer, w->win);
    MPI_Barrier(w->comm);
    MPI_Win_sync(w->win);
    CHECK(mine[0], values[0]);
    MPI_Put(&values[1], 1, MPI_INT, peer, w->at[peer] + 4, 1, MPI_INT, w->win);
    MPI_Win_unlock_all(w->win);
    local_begin(w);
    CHECK(mine[1], values[1]);
    local_end(w);
}

static void nothing_to_check(const window *w, int peer)
{
    int value = -1;
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w->win);
    MPI_Put(&value, 0, MPI_INT, peer, w->at[peer] + 1000000, 0, MPI_INT, w->win);
    MPI_Get_accumulate(NULL, 99, MPI_DATATYPE_NULL, &value, 1, MPI_INT, peer, w->at[peer] + 8, 1,
                       MPI_INT, MPI_NO_OP, w->win);
    MPI_Win_unlock(peer, w->win);
    CHECK(value, 0);
}

/* Freeing completes what is in flight, and leaves nothing that could upset the next window. */
static void free_inside_epoch(int peer, int epoch)
{
    static int memory;
    const int value = 10 + epoch;
    MPI_Win win;
    MPI_Win_create(&memory, sizeof memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (0 == epoch) {
        MPI_Win_fence(0, win);
    } else if (1 == epoch) {
        MPI_Win_lock_all(0, win);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    }
    MPI_Put(&value, 1, MPI_INT, peer, 0, 1, MPI_INT, win);
    MPI_Win_free(&win);
    CHECK(memory, value);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const int peer = 1 - world_rank();
    for (int epoch = 0; epoch < 3; epoch++) {
        free_inside_epoch(peer, epoch);
    }
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, BYTES, MPI_COMM_WORLD);
        active_epochs(&w, peer);
        shared_lock_inside_lock_all(&w, peer);
        nothing_to_check(&w, peer);
        check_usable(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
