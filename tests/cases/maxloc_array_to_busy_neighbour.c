/* ranks: 2 */
/* long */
/* One MPI_MAXLOC over an array, to a neighbour that is outside MPI, does not cost a system call for
 * each pair. A quality goal. */
#define _GNU_SOURCE
#include "support.h"
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAIRS = 100000 };

/* Counts this process's cross-process copies, in place of the C library's functions. */
static long copies;

#define COUNTED(name)                                                                         \
    ssize_t name(pid_t pid, const struct iovec *local, unsigned long local_count,             \
                 const struct iovec *remote, unsigned long remote_count, unsigned long flags) \
    {                                                                                         \
        copies++;                                                                             \
        return syscall(SYS_##name, pid, local, local_count, remote, remote_count, flags);     \
    }
COUNTED(process_vm_readv)
COUNTED(process_vm_writev)

int main(int argc, char **argv)
{
    static int pairs[PAIRS][2];
    MPI_Init(&argc, &argv);
    window w = window_open(CREATE, sizeof pairs, MPI_COMM_WORLD);
    for (int i = 0; i < PAIRS; i++)
        pairs[i][0] = i + 1, pairs[i][1] = 7;
    MPI_Barrier(w.comm);
    usleep(w.rank == 0 ? 200000 : 2000000);
    if (w.rank == 0) {
        copies = 0;
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
        MPI_Accumulate(pairs, PAIRS, MPI_2INT, 1, 0, PAIRS, MPI_2INT, MPI_MAXLOC, w.win);
        MPI_Win_unlock(1, w.win);
        CHECK(copies > 0 || !has_route(w.win, "node:copy"), true);
        CHECK(copies > PAIRS / 50 ? copies : 0, 0);
    }
    local_begin(&w);
    if (w.rank == 1)
        CHECK(memcmp(w.base, pairs, sizeof pairs) == 0, 1);
    local_end(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
