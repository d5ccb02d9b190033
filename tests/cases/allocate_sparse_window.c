/* ranks: 2 */
/* alone */
/* A large allocated window takes memory only where it is touched, as malloc does. This is a
 * quality goal. It is measured by the process's resident size and by the use of /dev/shm. */
#include "resources.h"
#include <sys/statvfs.h>

enum { WINDOW_MIB = 512, ALLOWED_MIB = 128 };

static long mib_in_use(void)
{
    struct statvfs shm;
    CHECK(statvfs("/dev/shm", &shm), 0);
    return (status_bytes("VmRSS:") + (long) ((shm.f_blocks - shm.f_bfree) * shm.f_frsize)) / MIB;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    char *base, mark = 5;
    MPI_Win win;
    long before = mib_in_use();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_allocate((MPI_Aint) WINDOW_MIB * MIB, MIB, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&mark, 1, MPI_CHAR, peer, WINDOW_MIB - 1, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK(base[(size_t) (WINDOW_MIB - 1) * MIB], mark);
    long taken_mib = mib_in_use() - before;
    CHECK(taken_mib > ALLOWED_MIB ? taken_mib : 0, 0);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
