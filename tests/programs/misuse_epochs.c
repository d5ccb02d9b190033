/* ranks: 2 */
/* mca: osc_rdma_locking_mode=two_level osc_rdma_lenient=0 */
/* mca: osc_rdma_locking_mode=on_demand osc_rdma_lenient=0 */
/* A call in no epoch or the wrong one returns MPI_ERR_RMA_SYNC and writes nothing. The epoch that
 * is open, and the window, go on working. */
#include "misuse.h"

enum { BYTES = 64 };

#define CHECK_SYNC(call) CHECK_CLASS(call, MPI_ERR_RMA_SYNC)
#define CHECK_OK(call) CHECK(call, MPI_SUCCESS)

static void no_access_to(const window *w, int target)
{
    CHECK_REFUSED(w->win, ints_at(target, w->at[target], 1), MPI_ERR_RMA_SYNC);
    CHECK_REFUSED(w->win, ints_at(target, w->at[target], 0), MPI_ERR_RMA_SYNC);
    CHECK_SYNC(MPI_Win_flush(target, w->win));
    CHECK_SYNC(MPI_Win_flush_local(target, w->win));
    CHECK_SYNC(MPI_Win_unlock(target, w->win));
}

static void nothing_passive(const window *w, int peer)
{
    CHECK_SYNC(MPI_Win_flush(peer, w->win));
    CHECK_SYNC(MPI_Win_flush_local(peer, w->win));
    CHECK_SYNC(MPI_Win_flush_all(w->win));
    CHECK_SYNC(MPI_Win_flush_local_all(w->win));
    CHECK_SYNC(MPI_Win_unlock(peer, w->win));
    CHECK_SYNC(MPI_Win_unlock_all(w->win));
}

static void no_locking(const window *w, int peer)
{
    CHECK_SYNC(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w->win));
    CHECK_SYNC(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w->win));
    CHECK_SYNC(MPI_Win_lock_all(0, w->win));
    nothing_passive(w, peer);
}

static void put_zero(const window *w, int peer)
{
    static const int zero = 0;
    CHECK_OK(MPI_Put(&zero, 1, MPI_INT, peer, w->at[peer], 1, MPI_INT, w->win));
}

static void outside_epochs(const window *w, int peer)
{
    int flag;
    no_access_to(w, peer);
    no_access_to(w, w->rank);
    nothing_passive(w, peer);
    CHECK_SYNC(MPI_Win_complete(w->win));
    CHECK_SYNC(MPI_Win_wait(w->win));
    CHECK_SYNC(MPI_Win_test(w->win, &flag));
}

static void under_lock(const window *w, int peer, int type, MPI_Group group)
{
    CHECK_OK(MPI_Win_lock(type, peer, 0, w->win));
    CHECK_SYNC(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w->win));
    CHECK_SYNC(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w->win));
    no_access_to(w, w->rank);
    CHECK_SYNC(MPI_Win_unlock_all(w->win));
    CHECK_SYNC(MPI_Win_fence(0, w->win));
    CHECK_SYNC(MPI_Win_start(group, 0, w->win));
    CHECK_SYNC(MPI_Win_complete(w->win));
    put_zero(w, peer);
    CHECK_OK(MPI_Win_unlock(peer, w->win));
}

static void under_lock_all(const window *w, int peer, MPI_Group group)
{
    CHECK_OK(MPI_Win_lock_all(0, w->win));
    CHECK_SYNC(MPI_Win_lock_all(0, w->win));
    CHECK_SYNC(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w->win));
    CHECK_SYNC(MPI_Win_unlock(peer, w->win));
    CHECK_SYNC(MPI_Win_fence(0, w->win));
    CHECK_SYNC(MPI_Win_start(group, 0, w->win));
    put_zero(w, peer);
    CHECK_SYNC(MPI_Win_unlock(peer, w->win)); /* nor once on_demand has taken that lock */
    CHECK_OK(MPI_Win_unlock_all(w->win));
}

static void under_fence(const window *w, int peer, MPI_Group group)
{
    CHECK_OK(MPI_Win_fence(0, w->win));
    nothing_passive(w, peer);
    put_zero(w, peer);
    no_locking(w, peer);
    CHECK_SYNC(MPI_Win_start(group, 0, w->win));
    CHECK_SYNC(MPI_Win_complete(w->win));
    CHECK_OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win));
}

static void under_post_and_start(const window *w, int peer, MPI_Group group)
{
    CHECK_OK(MPI_Win_post(group, 0, w->win));
    CHECK_SYNC(MPI_Win_post(group, 0, w->win));
    CHECK_SYNC(MPI_Win_fence(0, w->win));
    no_access_to(w, peer);
    CHECK_OK(MPI_Win_start(group, 0, w->win));
    CHECK_SYNC(MPI_Win_start(group, 0, w->win));
    no_access_to(w, w->rank);
    no_locking(w, peer);
    put_zero(w, peer);
    CHECK_OK(MPI_Win_complete(w->win));
    CHECK_OK(MPI_Win_wait(w->win));
}

static void set_no_locks(const window *w, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "no_locks", value);
    CHECK_OK(MPI_Win_set_info(w->win, info));
    MPI_Info_free(&info);
}

static void check_afterwards(window *w, int peer)
{
    outside_epochs(w, peer);
    check_untouched_and_usable(w, BYTES);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    const int peer = 1 - world_rank();
    MPI_Group group = group_of_rank(peer);
    FOR_EACH_FLAVOR (f) {
        window w = window_returning_errors(f, BYTES);
        check_afterwards(&w, peer);
        under_lock(&w, peer, MPI_LOCK_SHARED, group);
        check_afterwards(&w, peer);
        under_lock(&w, peer, MPI_LOCK_EXCLUSIVE, group);
        check_afterwards(&w, peer);
        under_lock_all(&w, peer, group);
        check_afterwards(&w, peer);
        under_fence(&w, peer, group);
        check_afterwards(&w, peer);
        under_post_and_start(&w, peer, group);
        check_afterwards(&w, peer);
        set_no_locks(&w, "true");
        no_locking(&w, peer);
        set_no_locks(&w, "false");
        check_afterwards(&w, peer);
        window_close(&w);
    }
    MPI_Group_free(&group);
    MPI_Finalize();
    return 0;
}
