/* ranks: 3 */
/* mca: osc_rdma_check=2 */
/* Programs that come close to a race, and are ordered by messages or by MPI's own rules. */
#include "races.h"

enum { ROUNDS = 4 };

static const int one = 1;

static void flush_then_message(window *w)
{
    int got = 0;
    MPI_Win_lock_all(0, w->win);
    for (int round = 1; round <= ROUNDS; round++) {
        if (0 == w->rank) {
            PUT(w, &round, 0);
            MPI_Win_flush(TARGET, w->win);
        }
        MPI_Barrier(w->comm);
        if (2 == w->rank) {
            GET(w, &got, 0);
            MPI_Win_flush_local(TARGET, w->win);
            CHECK(got, round);
        }
        MPI_Barrier(w->comm);
    }
    MPI_Win_unlock_all(w->win);
}

static void exclusive_increments(window *w)
{
    for (int round = 0, value; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w->win);
        GET(w, &value, 0);
        MPI_Win_flush_local(TARGET, w->win);
        value++;
        PUT(w, &value, 0);
        MPI_Win_unlock(TARGET, w->win);
    }
}

/* In the unified model a store is public at once. */
static void store_then_message_in_a_fence(window *w)
{
    int got = 0;
    MPI_Win_fence(0, w->win);
    if (TARGET == w->rank) {
        *(int *) w->base = 42;
        signal_rank(0);
    } else if (0 == w->rank) {
        await_rank(TARGET);
        GET(w, &got, 0);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    CHECK(got, 0 == w->rank ? 42 : 0);
}

static void store_beside_a_put(window *w)
{
    pscw_begin(w);
    if (TARGET == w->rank) {
        ((int *) w->base)[1] = 42;
    } else {
        PUT(w, &one, w->rank);
    }
    pscw_end(w);
}

/* The reset may come before the origin's flush has returned. */
static void polled_flag(window *w)
{
    MPI_Win_lock_all(0, w->win);
    for (int round = 0, seen = 0; round < ROUNDS; round++, seen = 0) {
        if (0 == w->rank) {
            ACCUMULATE(w, &one, MPI_INT, int_at(w, 0), MPI_SUM);
            MPI_Win_flush(TARGET, w->win);
        }
        while (TARGET == w->rank && 0 == seen) {
            MPI_Fetch_and_op(NULL, &seen, MPI_INT, TARGET, int_at(w, 0), MPI_NO_OP, w->win);
            MPI_Win_flush(TARGET, w->win);
        }
        if (TARGET == w->rank) {
            *(volatile int *) w->base = 0;
            MPI_Win_sync(w->win);
        }
        MPI_Barrier(w->comm);
    }
    MPI_Win_unlock_all(w->win);
}

static void compatible_atomics(window *w)
{
    const int zero = 0;
    int old[2];
    MPI_Win_lock_all(0, w->win);
    ACCUMULATE(w, &one, MPI_INT, int_at(w, 0), MPI_SUM);
    MPI_Fetch_and_op(NULL, &old[0], MPI_INT, TARGET, int_at(w, 0), MPI_NO_OP, w->win);
    MPI_Compare_and_swap(&one, &zero, &old[1], MPI_INT, TARGET, int_at(w, 1), w->win);
    ACCUMULATE(w, &zero, MPI_INT, int_at(w, 1), MPI_REPLACE);
    ACCUMULATE(w, &one, MPI_INT, int_at(w, 2 + w->rank), MPI_SUM);
    ACCUMULATE(w, &one, MPI_INT, int_at(w, 2 + w->rank), MPI_MAX);
    MPI_Barrier(w->comm);
    MPI_Win_unlock_all(w->win);
}

static void interleaved_datatypes(window *w)
{
    const int values[8] = {0};
    MPI_Datatype thirds = committed_vector(8, 1, 3, MPI_INT);
    MPI_Win_fence(0, w->win);
    MPI_Put(values, 8, MPI_INT, TARGET, int_at(w, w->rank), 1, thirds, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    MPI_Type_free(&thirds);
}

/* The request is still there when its result is used. */
static void status_of_a_request(window *w)
{
    int got = 5, done = 0;
    MPI_Request request;
    MPI_Win_lock_all(0, w->win);
    MPI_Rget(&got, 1, MPI_INT, TARGET, int_at(w, w->rank), 1, MPI_INT, w->win, &request);
    while (!done) {
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    }
    CHECK(got++, 0);
    PUT(w, &got, w->rank);
    MPI_Win_unlock_all(w->win);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void)
{
    static void (*const scenes[])(window *)
        = {flush_then_message,    exclusive_increments, store_then_message_in_a_fence,
           store_beside_a_put,    polled_flag,          compatible_atomics,
           interleaved_datatypes, status_of_a_request};
    MPI_Init(NULL, NULL);
    for (size_t i = 0; i < sizeof scenes / sizeof scenes[0]; i++) {
        window w = scene_open("no race");
        scenes[i](&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
