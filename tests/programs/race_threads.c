/* ranks: 2 */
/* setups: node tcp sim-ugni */
/* mca: osc_rdma_check=1 */
/* expect-output: "threads", MPI_Put on rank 0 and MPI_Put on rank 0 both write bytes 0 to 3 */
/* expect-output: \A(?!([\s\S]*?osc-rdma: race:){2}) */
/* Threads race with each other as ranks do. One thread's flush delivers another's result whole. */
#include <pthread.h>

#include "races.h"

enum { THREADS = 3, ROUNDS = 200 };

static window w;
static pthread_barrier_t all_here;

static void *work(void *argument)
{
    const int own = 1 + (int) (intptr_t) argument;
    for (int round = 0, got; round < ROUNDS; round++) {
        PUT(&w, &round, own);
        MPI_Win_flush(TARGET, w.win);
        GET(&w, &got, own);
        MPI_Win_flush_local_all(w.win);
        CHECK(got, round);
    }
    pthread_barrier_wait(&all_here);
    PUT(&w, &own, 0);
    pthread_barrier_wait(&all_here);
    MPI_Win_flush(TARGET, w.win);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    init_threads();
    w = scene_open("threads");
    if (0 == w.rank) {
        pthread_barrier_init(&all_here, NULL, THREADS);
        MPI_Win_lock_all(0, w.win);
        for (intptr_t i = 0; i < THREADS; i++) {
            CHECK(pthread_create(&threads[i], NULL, work, (void *) i), 0);
        }
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
        }
        MPI_Win_unlock_all(w.win);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
