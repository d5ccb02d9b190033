/* ranks: 2 */
/* Not promised, but right on stock (one node, TCP, the simulated NIC): memory from MPI_Win_allocate
 * is zero, also when the program has used and freed much of the heap before. */
#include "check.h"

enum { BYTES = 8192, BLOCKS = 64, BLOCK_BYTES = 32768 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    volatile char *blocks[BLOCKS];
    for (int b = 0; b < BLOCKS; b++) {
        blocks[b] = malloc(BLOCK_BYTES);
        for (int i = 0; i < BLOCK_BYTES; i++)
            blocks[b][i] = 0x55;
    }
    for (int b = 0; b < BLOCKS - 1; b++)
        free((void *) blocks[b]);

    char *base;
    MPI_Win win;
    MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    for (int i = 0; i < BYTES; i++)
        CHECK(base[i], 0);
    MPI_Win_free(&win);
    free((void *) blocks[BLOCKS - 1]);
    MPI_Finalize();
    return 0;
}
