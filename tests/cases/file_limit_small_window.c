/* ranks: 2 */
/* A program that caps its files at 1 MiB (ulimit -f) can still expose eight bytes of its own
 * memory. A quality goal. */
#include "check.h"
#include <sys/resource.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20}), 0);
    window w = window_open(CREATE, sizeof(long), MPI_COMM_WORLD);
    long value = 10 + w.rank;
    MPI_Win_fence(0, w.win);
    MPI_Put(&value, 1, MPI_LONG, 1 - w.rank, 0, 1, MPI_LONG, w.win);
    MPI_Win_fence(0, w.win);
    CHECK(*(long *) w.base, 11 - w.rank);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
