/* ranks: 2 */
/* Operations that are never flushed still arrive while their origin waits in some other MPI call,
 * or only tests a request. The origin goes on only once the target has seen the data. */
#include "support.h"

enum { ORIGIN, TARGET };
enum { IN_RECV, IN_BARRIER, TESTING_RECV, TESTING_OWN_REQUEST, WAITS };
enum { BY_PUT, BY_ACCUMULATE, CALLS };
enum { PATIENCE_SECONDS = 10, BURST = 5 };

static void test_until_done(MPI_Request *request)
{
    for (int done = 0; !done;) {
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    }
}

static void send_and_wait(const window *w, int call, int wait, int count, int64_t value)
{
    const MPI_Aint at = w->at[TARGET];
    MPI_Request request;
    int other = -1;
    for (long i = 0; i < count; i++) {
        if (BY_PUT == call) {
            MPI_Put(&value, 1, MPI_INT64_T, TARGET, at + 8 * i, 1, MPI_INT64_T, w->win);
        } else {
            MPI_Accumulate(&value, 1, MPI_INT64_T, TARGET, at + 8 * i, 1, MPI_INT64_T, MPI_MAX,
                           w->win);
        }
    }
    if (TESTING_OWN_REQUEST == wait) {
        MPI_Rget(&other, 1, MPI_INT, TARGET, at + 8L * BURST, 1, MPI_INT, w->win, &request);
        test_until_done(&request);
        CHECK(other, 0);
    }
    if (IN_BARRIER == wait) {
        MPI_Barrier(w->comm);
    } else if (IN_RECV == wait) {
        await_rank(TARGET);
    } else {
        MPI_Irecv(NULL, 0, MPI_BYTE, TARGET, 0, w->comm, &request);
        test_until_done(&request);
    }
    MPI_Win_flush_local(TARGET, w->win);
}

static void watch(const window *w, int wait, int count, int64_t value)
{
    const volatile int64_t *mine = w->base;
    const double give_up = seconds() + PATIENCE_SECONDS;
    for (int i = 0; i < count; i++) {
        while (mine[i] != value && seconds() < give_up) {
            MPI_Win_sync(w->win);
        }
        CHECK(mine[i], value);
    }
    if (IN_BARRIER == wait) {
        MPI_Barrier(w->comm);
    } else {
        signal_rank(ORIGIN);
    }
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, (BURST + 1) * sizeof(int64_t), MPI_COMM_WORLD);
        for (int i = 0; i < 2 * WAITS * CALLS; i++) {
            const int wait = i / CALLS % WAITS, count = i < WAITS * CALLS ? 1 : BURST;
            /* A fresh lock, so that its request is queued as well. */
            MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w.win);
            if (ORIGIN == w.rank) {
                send_and_wait(&w, i % CALLS, wait, count, i + 1);
            } else {
                watch(&w, wait, count, i + 1);
            }
            MPI_Win_unlock(TARGET, w.win);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
