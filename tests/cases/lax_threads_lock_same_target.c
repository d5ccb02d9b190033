/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): two threads lock the same
 * target exclusively. The second waits for the first, and no increment is lost. */
#include "check.h"
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 2, ROUNDS = 20 };

static void *increment(void *argument)
{
    window *w = argument;
    for (int round = 0, value; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        MPI_Get(&value, 1, MPI_INT, 1, w->at[1], 1, MPI_INT, w->win);
        MPI_Win_flush(1, w->win);
        usleep(1000);
        value++;
        MPI_Put(&value, 1, MPI_INT, 1, w->at[1], 1, MPI_INT, w->win);
        MPI_Win_unlock(1, w->win);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
    window w = window_open(CREATE, sizeof(int), MPI_COMM_WORLD);
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS && w.rank == 0; t++)
        CHECK(pthread_create(&threads[t], NULL, increment, &w), 0);
    for (int t = 0; t < THREADS && w.rank == 0; t++)
        pthread_join(threads[t], NULL);
    local_begin(&w);
    CHECK(*(int *) w.base, w.rank == 1 ? THREADS * ROUNDS : 0);
    local_end(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
