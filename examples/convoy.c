/* A program with a lock convoy, for the trace to show.
 *
 *   mpicc convoy.c -o convoy && with-osc-rdma mpirun -n 4 --mca osc_rdma_trace trace ./convoy
 *   osc-rdma-merge-traces trace > convoy.json
 *
 * Each rank draws tasks from a counter, but works on them before it lets go of the counter's lock.
 * So one rank works at a time. */
#include <mpi.h>
#include <unistd.h>

enum { TASKS_PER_RANK = 2, TASK_MICROSECONDS = 20000 };

int main(void)
{
    const int one = 1;
    int task, *counter;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate(sizeof one, sizeof one, MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &win);
    MPI_Win_set_name(win, "tasks");
    *counter = 0;
    MPI_Barrier(MPI_COMM_WORLD);

    for (int i = 0; i < TASKS_PER_RANK; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Fetch_and_op(&one, &task, MPI_INT, 0, 0, MPI_SUM, win);
        MPI_Win_flush(0, win);
        usleep(TASK_MICROSECONDS);
        MPI_Win_unlock(0, win);
        MPI_Barrier(MPI_COMM_WORLD);
    }

    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
