/* ranks: 2 */
/* A task with a small stack, as user-level thread libraries give, can put, get and accumulate,
 * just as it can send and receive. This is a quality goal. */
#include "check.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 32 * 1024, GUARD = 256 * 1024, CELLS = 8192 };

static window w;
static double out[CELLS], in[CELLS];

static void task(void)
{
    int peer = 1 - w.rank;
    MPI_Sendrecv(out, CELLS, MPI_DOUBLE, peer, 0, in, CELLS, MPI_DOUBLE, peer, 0, w.comm,
                 MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, w.win);
    MPI_Put(out, CELLS, MPI_DOUBLE, peer, w.at[peer], CELLS, MPI_DOUBLE, w.win);
    MPI_Win_flush(peer, w.win);
    MPI_Accumulate(out, CELLS, MPI_DOUBLE, peer, w.at[peer], CELLS, MPI_DOUBLE, MPI_SUM, w.win);
    MPI_Win_flush(peer, w.win);
    MPI_Get(in, CELLS, MPI_DOUBLE, peer, w.at[peer], CELLS, MPI_DOUBLE, w.win);
    MPI_Win_unlock(peer, w.win);
}

int main(int argc, char **argv)
{
    static ucontext_t scheduler, context;
    MPI_Init(&argc, &argv);
    char *space = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(space + GUARD, STACK, PROT_READ | PROT_WRITE), 0);
    for (int i = 0; i < CELLS; i++)
        out[i] = i;
    w = window_open(CREATE, sizeof out, MPI_COMM_WORLD);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = space + GUARD, .ss_size = STACK};
    context.uc_link = &scheduler;
    makecontext(&context, task, 0);
    swapcontext(&scheduler, &context);
    for (int i = 0; i < CELLS; i++)
        CHECK(in[i], 2 * i);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
