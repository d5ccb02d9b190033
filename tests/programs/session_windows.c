/* ranks: 4 */
/* hosts: 5.0+ */
/* A program that never calls MPI_Init has windows of every flavor on a session's communicator. */
#include "support.h"

int main(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "windows", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), comm);
        check_usable(&w);
        window_close(&w);
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return 0;
}
