/* ranks: 4 */
/* mca: osc_rdma_locking_mode=two_level */
/* mca: osc_rdma_locking_mode=on_demand */
/* Each rank has a thread for each target. They lock, use the request forms and unlock, all at once
 * on one window, and contend with the other ranks' threads. */
#include <pthread.h>

#include "support.h"

enum { RANKS = 4, ROUNDS = 12, COUNT = 100 };

/* A window holds one counter for the exclusive lock to guard, and an array to accumulate into. */
typedef struct {
    const window *w;
    int target;
} task_t;

static void increment_exclusively(const window *w, int target)
{
    int value;
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w->win);
    MPI_Rget(&value, 1, MPI_INT, target, w->at[target], 1, MPI_INT, w->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    value++;
    MPI_Rput(&value, 1, MPI_INT, target, w->at[target], 1, MPI_INT, w->win, &request);
    for (int done = 0; !done;) {
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
    value = -1;
    MPI_Win_unlock(target, w->win);
}

static void add_twice(const window *w, int target, int round)
{
    const MPI_Aint at = w->at[target] + (MPI_Aint) sizeof(int);
    int ones[COUNT], old[COUNT];
    MPI_Request requests[2];
    for (int i = 0; i < COUNT; i++) {
        ones[i] = 1;
    }
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, w->win);
    MPI_Raccumulate(ones, COUNT, MPI_INT, target, at, COUNT, MPI_INT, MPI_SUM, w->win,
                    &requests[0]);
    MPI_Rget_accumulate(ones, COUNT, MPI_INT, old, COUNT, MPI_INT, target, at, COUNT, MPI_INT,
                        MPI_SUM, w->win, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COUNT; i++) {
        CHECK_AT_MOST(2 * round + 1, old[i]); /* this thread's own came first */
    }
    if (round % 2) {
        MPI_Win_flush_all(w->win); /* while other threads lock and unlock */
    }
    MPI_Win_unlock(target, w->win);
}

static void *work(void *argument)
{
    const task_t *task = argument;
    for (int round = 0; round < ROUNDS; round++) {
        increment_exclusively(task->w, task->target);
        add_twice(task->w, task->target, round);
    }
    return NULL;
}

int main(void)
{
    init_threads();
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, (1 + COUNT) * sizeof(int), MPI_COMM_WORLD);
        pthread_t threads[RANKS];
        task_t tasks[RANKS];
        for (int i = 0; i < RANKS; i++) {
            tasks[i] = (task_t){&w, i};
            CHECK(pthread_create(&threads[i], NULL, work, &tasks[i]), 0);
        }
        for (int i = 0; i < RANKS; i++) {
            pthread_join(threads[i], NULL);
        }
        local_begin(&w);
        for (int i = 0; i <= COUNT; i++) {
            CHECK(((int *) w.base)[i], (0 == i ? 1 : 2) * RANKS * ROUNDS);
        }
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
