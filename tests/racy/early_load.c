/* Loads a result after its completion; or, with EARLY set, before. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    int *cell, got = 0, seen = 0;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    *cell = 7;
    MPI_Win_fence(0, win);
    MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    if (NULL != getenv("EARLY")) {
        seen = got;
    }
    MPI_Win_fence(0, win);
    printf("seen %#x, got %d\n", seen, got);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
