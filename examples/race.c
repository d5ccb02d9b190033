/* A program with a race, for the checker to find.
 *
 *   mpicc -g race.c -o race && with-osc-rdma mpirun -n 2 --mca osc_rdma_check 1 ./race
 *
 * Each rank gives its number to the next rank, and at once reads it back. On one node the put is
 * over by then. On a network the get may pass it: an MPI_Win_flush belongs between them. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int rank, ranks, echo, *cell;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_set_name(win, "ring");

    const int next = (rank + 1) % ranks;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    MPI_Get(&echo, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    MPI_Win_unlock(next, win);
    printf("rank %d read back %d\n", rank, echo);

    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
