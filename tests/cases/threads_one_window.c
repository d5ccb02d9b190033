/* ranks: 2 */
/* Threads may communicate and flush at once inside one epoch: each thread's flush completes
 * its own operations, and no atomic update is lost. */
#include "check.h"
#include <pthread.h>

enum { THREADS = 3, ROUNDS = 100 };
typedef struct {
    window *w;
    int slot;
} job;

static void *work(void *argument)
{
    job *j = argument;
    window *w = j->w;
    int peer = 1 - w->rank, one = 1, back, old;
    MPI_Aint own = w->at[peer] + j->slot * (MPI_Aint) sizeof(int);
    for (int round = 1; round <= ROUNDS; round++) {
        MPI_Put(&round, 1, MPI_INT, peer, own, 1, MPI_INT, w->win);
        MPI_Win_flush(peer, w->win);
        MPI_Get(&back, 1, MPI_INT, peer, own, 1, MPI_INT, w->win);
        MPI_Fetch_and_op(&one, &old, MPI_INT, peer, w->at[peer], MPI_SUM, w->win);
        MPI_Win_flush(peer, w->win);
        CHECK(back, round);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, (1 + THREADS) * sizeof(int), MPI_COMM_WORLD);
        job jobs[THREADS];
        pthread_t threads[THREADS];
        MPI_Win_lock_all(0, w.win);
        for (int t = 0; t < THREADS; t++) {
            jobs[t] = (job){&w, 1 + t};
            CHECK(pthread_create(&threads[t], NULL, work, &jobs[t]), 0);
        }
        for (int t = 0; t < THREADS; t++)
            pthread_join(threads[t], NULL);
        MPI_Win_unlock_all(w.win);
        local_begin(&w);
        CHECK(*(int *) w.base, THREADS * ROUNDS);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
