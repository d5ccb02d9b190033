/* ranks: 2 */
/* setups: node */
/* mca: osc_rdma_check=1 */
/* expect-output: "no epoch", MPI_Put on rank 0 is made outside the epoch that it needs, which only osc_rdma_lenient */
/* expect-output: "no epoch", MPI_Win_flush on rank 0 is made outside the epoch */
/* expect-output: "no epoch", MPI_Get on rank 0 runs past its target's part */
/* expect-output: "no epoch", MPI_Win_lock on rank 0 takes a lock although no_locks is set */
/* expect-output: "locks", MPI_Compare_and_swap on rank 0 names a datatype that MPI does not allow */
/* expect-output: "locks", MPI_Win_lock on rank 0 locks a target that this process has already locked */
/* expect-output: "locks", MPI_Win_free on rank 0 comes while a lock is still held\n.*\n  missing: an MPI_Win_unlock */
/* expect-output: "left open", MPI_Finalize on rank . comes while a lock is still held */
/* expect-output: \A(?!([\s\S]*?osc-rdma: race:){9}) */
/* What leniency forgives is still carried out, and is a finding. */
#include "races.h"

static void on_shared_memory(void)
{
    const int value = 7;
    int *mine, got = 0;
    MPI_Win win;
    MPI_Info info = info_with("no_locks", "true");
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), info, MPI_COMM_WORLD, &mine, &win);
    MPI_Win_set_name(win, "no epoch");
    if (0 == world_rank()) {
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
        MPI_Win_flush(1, win);
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Get(&got, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
        CHECK(got, value);
    }
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void under_locks(void)
{
    const double one = 1, zero = 0;
    double old = 5;
    window w = scene_open("locks");
    if (0 == w.rank) {
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w.win);
        MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w.win);
        MPI_Compare_and_swap(&one, &zero, &old, MPI_DOUBLE, TARGET, 0, w.win);
        MPI_Win_unlock(TARGET, w.win);
        CHECK(old, 0);
    }
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    on_shared_memory();
    under_locks();
    MPI_Win_lock_all(0, scene_open("left open").win);
    MPI_Finalize();
    return 0;
}
