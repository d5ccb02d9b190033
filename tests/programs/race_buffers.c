/* ranks: 2 */
/* mca: osc_rdma_check=1 */
/* expect-output: "origin", MPI_Put on rank 0 was still pending on bytes 0 to 3 of rank 1 when its origin buffer was changed.*\n.*origin_changed .*\n  missing: an MPI_Win_fence */
/* expect-output: "request", MPI_Rput on rank 0 was still pending .* origin buffer was changed */
/* expect-output: "unmapped", MPI_Put on rank 0 was still pending .* origin buffer was freed */
/* expect-output: "two windows", MPI_Get on rank 0 and MPI_Get on rank 0 share a buffer, which both write */
/* expect-output: "reused", MPI_Put on rank 0 and MPI_Get on rank 0 share a buffer, which one writes */
/* expect-output: "stored", MPI_Get on rank 0 was still pending .* result buffer was changed */
/* expect-output: "in place", MPI_Fetch_and_op on rank 0 has a result buffer that overlaps its origin */
/* expect-output: "freed request", MPI_Rget on rank 0 had its request freed */
/* expect-output: \A(?!([\s\S]*?osc-rdma: race:){9}) */
/* Each misuse of a buffer is found, and a result is poison until it is complete. */
#include <sys/mman.h>

#include "races.h"

#define POISON ((int) 0xfff5a5a5)

/* As AddressSanitizer would stop a plain one. */
__attribute__((no_sanitize_address, noinline)) static int exchange(volatile int *word, int value)
{
    const int old = *word;
    *word = value;
    return old;
}

static void origin_changed(void)
{
    int value = 1;
    window w = scene_open("origin");
    MPI_Win_fence(0, w.win);
    if (0 == w.rank) {
        PUT(&w, &value, 0);
        exchange(&value, 2);
    }
    MPI_Win_fence(0, w.win);
    window_close(&w);
}

static void before_the_wait(window *w)
{
    int value = 1;
    MPI_Request request;
    MPI_Rput(&value, 1, MPI_INT, TARGET, int_at(w, 0), 1, MPI_INT, w->win, &request);
    exchange(&value, 2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* A site's first call is sent at once, so only the checker could trip over the hole. */
static void origin_unmapped(window *w)
{
    enum { STRIDE = 1 << 18, BYTES = 2 * STRIDE * sizeof(int) };
    MPI_Datatype far_apart = committed_vector(2, 1, STRIDE, MPI_INT);
    void *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Put(memory, 1, far_apart, TARGET, int_at(w, 0), 2, MPI_INT, w->win);
    CHECK(munmap(memory, BYTES), 0);
    MPI_Win_flush(TARGET, w->win);
    MPI_Type_free(&far_apart);
}

static void result_shared(void)
{
    int got;
    window first = scene_open("first"), second = scene_open("two windows");
    MPI_Win_fence(0, first.win);
    MPI_Win_fence(0, second.win);
    if (0 == first.rank) {
        GET(&first, &got, 0);
        GET(&second, &got, 1);
    }
    MPI_Win_fence(0, first.win);
    MPI_Win_fence(0, second.win);
    window_close(&first);
    window_close(&second);
}

static void result_after_origin(window *w)
{
    int value = 1;
    PUT(w, &value, 1);
    GET(w, &value, 0);
    MPI_Win_flush(TARGET, w->win);
}

static void result_stored(window *w)
{
    int got = 5;
    GET(w, &got, 0);
    CHECK(exchange(&got, 7), POISON);
    MPI_Win_flush_local(TARGET, w->win);
    CHECK(got, 0);
}

static void result_in_place(window *w)
{
    int both = 3;
    MPI_Fetch_and_op(&both, &both, MPI_INT, TARGET, int_at(w, 0), MPI_SUM, w->win);
    MPI_Win_flush(TARGET, w->win);
    CHECK(both, 0);
}

static void request_freed(window *w)
{
    int got = 5;
    MPI_Request request;
    MPI_Rget(&got, 1, MPI_INT, TARGET, int_at(w, 0), 1, MPI_INT, w->win, &request);
    MPI_Request_free(&request);
    MPI_Win_flush(TARGET, w->win);
    CHECK(got, 0);
}

static void under_a_lock(const char *name, void (*scene)(window *w))
{
    window w = scene_open(name);
    if (0 == w.rank) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, w.win);
        scene(&w);
        MPI_Win_unlock(TARGET, w.win);
    }
    window_close(&w);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    origin_changed();
    result_shared();
    under_a_lock("request", before_the_wait);
    under_a_lock("unmapped", origin_unmapped);
    under_a_lock("reused", result_after_origin);
    under_a_lock("stored", result_stored);
    under_a_lock("in place", result_in_place);
    under_a_lock("freed request", request_freed);
    MPI_Finalize();
    return 0;
}
