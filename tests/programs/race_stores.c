/* ranks: 3 */
/* mca: osc_rdma_check=1 */
/* expect-output: "fence put", MPI_Put on rank 0 writes bytes 0 to 3 of rank 1 while a store changes them\n.*\n  missing: an MPI_Win_fence */
/* expect-output: "fence get", MPI_Get on rank 0 reads .* while a store */
/* expect-output: "fence sum", MPI_Accumulate on rank 0 writes .* while a store */
/* expect-output: "exposure", MPI_Put on rank 0 writes .* while a store .*\n.*\n  missing: .*MPI_Win_post */
/* expect-output: "locked put", MPI_Put on rank 0 writes .* while a store .*\n.*\n  missing: an exclusive lock */
/* expect-output: "locked get", MPI_Get on rank 0 reads .* while a store */
/* expect-output: \A(?!([\s\S]*?osc-rdma: race:){7}) */
/* A target's store is found when it comes between a call and its completion. */
#include "races.h"

enum { BY_PUT, BY_GET, BY_SUM };

static int buffer = 1;

static void call_and_store(window *w, int call)
{
    if (0 == w->rank && BY_PUT == call) {
        PUT(w, &buffer, 0);
    } else if (0 == w->rank && BY_GET == call) {
        GET(w, &buffer, 0);
    } else if (0 == w->rank) {
        ACCUMULATE(w, &buffer, MPI_INT, int_at(w, 0), MPI_SUM);
    }
    MPI_Barrier(w->comm);
    if (TARGET == w->rank) {
        *(volatile int *) w->base = 42;
    }
    MPI_Barrier(w->comm);
}

static void in_a_fence(const char *name, int call)
{
    window w = scene_open(name);
    MPI_Win_fence(0, w.win);
    call_and_store(&w, call);
    MPI_Win_fence(0, w.win);
    window_close(&w);
}

static void in_an_exposure(void)
{
    window w = scene_open("exposure");
    pscw_begin(&w);
    call_and_store(&w, BY_PUT);
    pscw_end(&w);
    window_close(&w);
}

static void under_locks(const char *name, int call)
{
    window w = scene_open(name);
    MPI_Win_lock_all(0, w.win);
    call_and_store(&w, call);
    MPI_Win_unlock_all(w.win);
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    in_a_fence("fence put", BY_PUT);
    in_a_fence("fence get", BY_GET);
    in_a_fence("fence sum", BY_SUM);
    in_an_exposure();
    under_locks("locked put", BY_PUT);
    under_locks("locked get", BY_GET);
    MPI_Finalize();
    return 0;
}
