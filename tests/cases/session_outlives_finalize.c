/* ranks: 2 */
/* hosts: 5.0+ */
/* A session goes on after MPI_Finalize. MPI_Win_free on its window still waits for the other
 * ranks, so a late put is in the target's memory when the call returns there. */
#include "check.h"
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    static int cell;
    int rank, value = 42;
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Win win;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "case", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    MPI_Finalize();

    MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &win);
    if (rank == 1) {
        usleep(300000);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    }
    MPI_Win_free(&win);
    CHECK(cell, rank == 0 ? value : 0);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return 0;
}
