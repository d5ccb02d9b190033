/* ranks: 2 */
/* Threads may create, use and free their own windows on their own communicators at once. */
#include "check.h"
#include <pthread.h>

enum { THREADS = 2, ROUNDS = 10, N = 20000 };
typedef struct {
    MPI_Comm comm;
    int flavor, id, source[N];
} job;

static void *work(void *argument)
{
    job *j = argument;
    window w = window_open(j->flavor, sizeof j->source, j->comm);
    int peer = 1 - w.rank;
    for (int i = 0; i < N; i++)
        j->source[i] = i + j->id;
    for (int round = 1; round <= ROUNDS; round++) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w.win);
        MPI_Accumulate(j->source, N, MPI_INT, peer, w.at[peer], N, MPI_INT, MPI_SUM, w.win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
        for (int i = 0; i < N; i++)
            CHECK(((int *) w.base)[i], round * (i + j->id));
    }
    window_close(&w);
    return NULL;
}

int main(int argc, char **argv)
{
    int provided;
    static job jobs[THREADS];
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
    for (int t = 0; t < THREADS; t++)
        MPI_Comm_dup(MPI_COMM_WORLD, &jobs[t].comm);
    FOR_EACH_FLAVOR (f) {
        for (int t = 0; t < THREADS; t++) {
            jobs[t].flavor = f;
            jobs[t].id = t;
            CHECK(pthread_create(&threads[t], NULL, work, &jobs[t]), 0);
        }
        for (int t = 0; t < THREADS; t++)
            pthread_join(threads[t], NULL);
    }
    for (int t = 0; t < THREADS; t++)
        MPI_Comm_free(&jobs[t].comm);
    MPI_Finalize();
    return 0;
}
