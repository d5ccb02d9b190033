/* ranks: 4 */
/* setups: node message tcp sim-hosts */
/* A window may lie in memory that the kernel will not pin or copy across processes, as with a
 * mapped device. Here it comes from memfd_secret; without that call the case is skipped. Each node
 * has its own window, since the simulated NIC registers such memory and then cannot reach it. */
#include "support.h"
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES = 32 * 1024 };

static char *unpinnable(void)
{
    int file = (int) syscall(SYS_memfd_secret, 0);
    if (file < 0 || ftruncate(file, BYTES) != 0)
        return MAP_FAILED;
    return mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

int main(int argc, char **argv)
{
    static char out[BYTES];
    MPI_Init(&argc, &argv);
    char *memory = unpinnable();
    int rank, size, available = memory != MAP_FAILED;
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Comm_size(node, &size);
    MPI_Allreduce(MPI_IN_PLACE, &available, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (!available)
        return skip("this kernel has no memfd_secret");
    MPI_Win win;
    memset(out, 7, BYTES);
    MPI_Win_create(memory, BYTES, 1, MPI_INFO_NULL, node, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, BYTES, MPI_CHAR, (rank + 1) % size, 0, BYTES, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < BYTES; i++)
        CHECK(memory[i], 7);
    MPI_Win_free(&win);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return 0;
}
