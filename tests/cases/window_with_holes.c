/* ranks: 2 */
/* A created window may start at MPI_BOTTOM and cover unmapped addresses, as libraries did before
 * dynamic windows. Only mapped cells are accessed, on both sides of a guard page. */
#include "check.h"
#include <sys/mman.h>

enum { PAGE = 4096, NEAR = 8 };
enum { FIRST = PAGE / sizeof(long) - NEAR, SECOND = 2 * PAGE / sizeof(long) };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    long *cells = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long got[2 * NEAR], one = 1;
    MPI_Aint mine, at[2];
    MPI_Win win;
    CHECK(mprotect((char *) cells + PAGE, PAGE, PROT_NONE), 0);
    for (int i = 0; i < NEAR; i++) {
        cells[FIRST + i] = i;
        cells[SECOND + i] = NEAR + i;
    }
    MPI_Get_address(cells, &mine);
    MPI_Allgather(&mine, 1, MPI_AINT, at, 1, MPI_AINT, MPI_COMM_WORLD);
    MPI_Win_create(MPI_BOTTOM, mine + 3 * PAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 2 * NEAR; i++) {
        MPI_Aint cell = i < NEAR ? FIRST + i : SECOND + i - NEAR;
        MPI_Get(&got[i], 1, MPI_LONG, peer, at[peer] + cell * (MPI_Aint) sizeof one, 1, MPI_LONG,
                win);
    }
    MPI_Accumulate(&one, 1, MPI_LONG, peer, at[peer], 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    for (int i = 0; i < 2 * NEAR; i++)
        CHECK(got[i], i);
    CHECK(cells[0], 1);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
