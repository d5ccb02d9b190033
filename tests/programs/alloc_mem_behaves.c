/* ranks: 2 */
/* setups: node */
/* mca: pml=ob1 */
/* mca: pml=ob1 osc_rdma_share_alloc_mem=0 */
/* routes: mapped=* */
/* Memory from MPI_Alloc_mem is shared only if it is large and the parameter allows it. To its
 * program it behaves as the heap does: across a fork, in how much it holds, and after MPI_Finalize.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "resources.h"

enum { SMALL = 4096, LARGE = MIB, ROUNDS = 2000 };

static char *allocated(MPI_Aint bytes, int value)
{
    char *block;
    CHECK(MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block), MPI_SUCCESS);
    return memset(block, value, (size_t) bytes);
}

static bool is_mapped_by_neighbour(MPI_Aint bytes)
{
    MPI_Win win;
    char *block = allocated(bytes, 0);
    MPI_Win_create(block, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    const bool mapped = has_route(win, "node:direct");
    MPI_Win_free(&win);
    MPI_Free_mem(block);
    return mapped;
}

static void neither_side_of_a_fork_sees_the_other(void)
{
    char *block = allocated(LARGE, 1);
    int written[2], status;
    char byte = 0;
    CHECK(pipe(written), 0);
    const pid_t child = fork();
    if (0 == child) {
        const bool kept = 1 == read(written[0], &byte, 1) && 0 == bytes_other_than(1, block, LARGE);
        memset(block, 3, LARGE);
        _exit(!kept);
    }
    memset(block, 2, LARGE / 2);
    CHECK(write(written[1], &byte, 1), 1);
    CHECK(waitpid(child, &status, 0), child);
    CHECK(status, 0);
    CHECK(bytes_other_than(2, block, LARGE / 2), 0);
    CHECK(bytes_other_than(1, block + LARGE / 2, LARGE / 2), 0);
    MPI_Free_mem(block);
}

static void freed_blocks_are_given_back(void)
{
    const int mappings = mapping_count();
    for (int i = 0; i < ROUNDS; i++) {
        char *block;
        MPI_Alloc_mem((MPI_Aint) (1 + i * 37 % 100) * 128 * 1024, MPI_INFO_NULL, &block);
        block[0] = 1;
        MPI_Free_mem(block);
    }
    CHECK_AT_MOST(mapping_count() - mappings, 64);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    CHECK(is_mapped_by_neighbour(SMALL), false);
    CHECK(is_mapped_by_neighbour(LARGE), !mca_is("osc_rdma_share_alloc_mem", "0"));
    neither_side_of_a_fork_sees_the_other();
    freed_blocks_are_given_back();
    char *left = allocated(LARGE, 5);
    MPI_Finalize();
    CHECK(bytes_other_than(5, left, LARGE), 0);
    return 0;
}
