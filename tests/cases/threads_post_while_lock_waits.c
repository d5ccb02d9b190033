/* ranks: 3 */
/* nodes: 3 */
/* One thread of rank 0 waits for the lock on rank 1, which rank 2 holds. Another exposes rank 0's
 * own window to rank 1. The post must arrive although the lock has not been granted. */
#include "support.h"
#include <pthread.h>
#include <time.h>

static void *lock_and_unlock(void *argument)
{
    window *w = argument;
    int seen;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
    MPI_Get(&seen, 1, MPI_INT, 1, w->at[1], 1, MPI_INT, w->win);
    MPI_Win_unlock(1, w->win);
    CHECK(seen, 7);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        MPI_Group partner = group_of_rank(w.rank == 0);
        const int seven = 7, five = 5;
        if (w.rank == 2) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w.win);
            MPI_Put(&seven, 1, MPI_INT, 1, w.at[1], 1, MPI_INT, w.win);
            MPI_Win_flush(1, w.win);
        }
        MPI_Barrier(w.comm);
        if (w.rank == 0) {
            pthread_t locker;
            pthread_create(&locker, NULL, lock_and_unlock, &w);
            nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
            MPI_Win_post(partner, 0, w.win);
            MPI_Win_wait(w.win);
            CHECK(*(int *) w.base, 5);
            MPI_Send(NULL, 0, MPI_INT, 2, 0, w.comm);
            pthread_join(locker, NULL);
        } else if (w.rank == 1) {
            MPI_Win_start(partner, 0, w.win);
            MPI_Put(&five, 1, MPI_INT, 0, w.at[0], 1, MPI_INT, w.win);
            MPI_Win_complete(w.win);
        } else {
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, w.comm, MPI_STATUS_IGNORE);
            MPI_Win_unlock(1, w.win);
        }
        MPI_Group_free(&partner);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
