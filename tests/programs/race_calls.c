/* ranks: 3 */
/* mca: osc_rdma_check=1 */
/* expect-output: ^osc-rdma: race: in window "fence", MPI_Put on rank 0 and MPI_Get on rank 2 write and read bytes 12 to 15 of rank 1\n  MPI_Put on rank 0: in_one_fence \(race_calls.c:\d+\), from main .*\n  MPI_Get on rank 2: in_one_fence .*\n  missing: an MPI_Win_fence|"fence", MPI_Get on rank 2 and MPI_Put on rank 0 read and write bytes 12 to 15 of rank 1\n.*\n  MPI_Put on rank 0: in_one_fence \(race_calls.c:\d+\), from main .*\n  missing: an MPI_Win_fence */
/* expect-output: "exposure", MPI_Put on rank . and MPI_Put on rank . both write .*\n.*\n.*\n  missing: an MPI_Win_wait */
/* expect-output: "shared locks", MPI_Put on rank 0 and MPI_Get on rank 2 write and read .*\n.*\n.*\n  missing: exclusive locks */
/* expect-output: "local flush", MPI_Put on rank 0 and MPI_Get on rank 0 write and read .*\n.*\n.*\n  missing: an MPI_Win_flush */
/* expect-output: "datatypes", MPI_Put on rank 0 and MPI_Put on rank 0 both write bytes 24 to 27 */
/* expect-output: "types", .* not atomic: their datatypes differ */
/* expect-output: "operations", .* not atomic: their operations differ */
/* expect-output: "boundaries", .* not atomic: their elements overlap in part */
/* expect-output: "twice", MPI_Accumulate on rank 0 writes bytes .* twice */
/* expect-output: "ring", MPI_Put on rank . and MPI_Put on rank . both write */
/* expect-output: "never freed", MPI_Put on rank . and MPI_Put on rank . both write */
/* expect-output: \A(?!([\s\S]*?osc-rdma: race:){12}) */
/* Each race between two calls is found, and makes one finding however often it happens. */
#include "races.h"

static const int value = 1;

static void in_one_fence(void)
{
    int got;
    window w = scene_open("fence");
    MPI_Win_fence(0, w.win);
    if (0 == w.rank) {
        PUT(&w, &value, 3);
    } else if (2 == w.rank) {
        GET(&w, &got, 3);
    }
    MPI_Win_fence(0, w.win);
    window_close(&w);
}

static void in_one_exposure(void)
{
    window w = scene_open("exposure");
    pscw_begin(&w);
    if (TARGET != w.rank) {
        PUT(&w, &w.rank, 0);
    }
    pscw_end(&w);
    window_close(&w);
}

static void under_shared_locks(void)
{
    int got;
    window w = scene_open("shared locks");
    MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w.win);
    if (0 == w.rank) {
        PUT(&w, &value, 0);
    }
    linger(0.01); /* far more than the error of the clocks */
    MPI_Barrier(w.comm);
    if (2 == w.rank) {
        GET(&w, &got, 0);
    }
    MPI_Barrier(w.comm);
    MPI_Win_unlock(TARGET, w.win);
    window_close(&w);
}

static void after_a_local_flush(void)
{
    int got;
    window w = scene_open("local flush");
    if (0 == w.rank) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w.win);
        PUT(&w, &value, 0);
        MPI_Win_flush_local(TARGET, w.win);
        GET(&w, &got, 0);
        MPI_Win_unlock(TARGET, w.win);
    }
    window_close(&w);
}

/* Ints 0, 3, 6 and 9, against 2, 4, 6 and 8. */
static void through_datatypes(void)
{
    const int values[4] = {1, 2, 3, 4};
    MPI_Datatype thirds = committed_vector(4, 1, 3, MPI_INT),
                 halves = committed_vector(4, 1, 2, MPI_INT);
    window w = scene_open("datatypes");
    MPI_Win_fence(0, w.win);
    if (0 == w.rank) {
        MPI_Put(values, 4, MPI_INT, TARGET, int_at(&w, 0), 1, thirds, w.win);
        MPI_Put(values, 4, MPI_INT, TARGET, int_at(&w, 2), 1, halves, w.win);
    }
    MPI_Win_fence(0, w.win);
    window_close(&w);
    MPI_Type_free(&thirds);
    MPI_Type_free(&halves);
}

static void against_a_sum(const char *name, MPI_Datatype type, MPI_Aint shift, MPI_Op op)
{
    window w = scene_open(name);
    MPI_Win_fence(0, w.win);
    if (0 == w.rank) {
        ACCUMULATE(&w, &value, MPI_INT, int_at(&w, 0), MPI_SUM);
    } else if (2 == w.rank) {
        ACCUMULATE(&w, &value, type, int_at(&w, 0) + shift, op);
    }
    MPI_Win_fence(0, w.win);
    window_close(&w);
}

static void with_itself(void)
{
    const int values[2] = {1, 2};
    MPI_Datatype same_twice = committed_vector(2, 1, 0, MPI_INT);
    window w = scene_open("twice");
    MPI_Win_fence(0, w.win);
    if (0 == w.rank) {
        MPI_Accumulate(values, 2, MPI_INT, TARGET, int_at(&w, 0), 1, same_twice, MPI_SUM, w.win);
    }
    MPI_Win_fence(0, w.win);
    window_close(&w);
    MPI_Type_free(&same_twice);
}

static void on_every_rank(void)
{
    window w = scene_open("ring");
    MPI_Win_fence(0, w.win);
    for (int round = 0; round < 20; round++) {
        for (int target = 0; target < world_size(); target++) {
            MPI_Put(&value, 1, MPI_INT, target, w.at[target], 1, MPI_INT, w.win);
        }
        MPI_Win_fence(0, w.win);
    }
    window_close(&w);
}

static void just_before_the_end(void)
{
    window w = scene_open("never freed");
    MPI_Win_lock_all(0, w.win);
    if (TARGET != w.rank) {
        PUT(&w, &value, 0);
    }
    linger(0.01);
    MPI_Barrier(w.comm);
    linger(0.01);
    MPI_Win_unlock_all(w.win);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    in_one_fence();
    in_one_exposure();
    under_shared_locks();
    after_a_local_flush();
    against_a_sum("types", MPI_FLOAT, 0, MPI_SUM);
    against_a_sum("operations", MPI_INT, 0, MPI_MAX);
    through_datatypes();
    against_a_sum("boundaries", MPI_INT, 2, MPI_SUM);
    with_itself();
    on_every_rank();
    just_before_the_end();
    MPI_Finalize();
    return 0;
}
