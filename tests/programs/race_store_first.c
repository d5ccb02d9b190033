/* ranks: 2 */
/* setups: node tcp sim-ugni */
/* mca: osc_rdma_check=1 */
/* expect-output: "overwritten", MPI_Put on rank 0 writes bytes 0 to 3 of rank 1 while a store */
/* A store that a put overwrites is found too, if no message can have come between them. */
#include "races.h"

/* The checker proves that only where the ranks leave the fence together. These have a chance each,
 * since a call site's first fence pauses longest. */
#define ROUND(w, value)                             \
    do {                                            \
        MPI_Win_fence(0, (w).win);                  \
        put_late_or_store(&(w), value);             \
        MPI_Win_fence(MPI_MODE_NOSUCCEED, (w).win); \
    } while (0)

static void put_late_or_store(window *w, int stored)
{
    static const int value = 1;
    if (0 == w->rank) {
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
        PUT(w, &value, 0);
    } else {
        *(volatile int *) w->base = stored;
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    window w = scene_open("overwritten");
    ROUND(w, 2);
    ROUND(w, 3);
    ROUND(w, 4);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
