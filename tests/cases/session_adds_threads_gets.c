/* ranks: 2 */
/* hosts: 5.0+ */
/* A library may open a session with MPI_THREAD_MULTIPLE while a single-threaded program has gets
 * outstanding. The program's next flush still completes all of them. */
#include "check.h"

enum { CELLS = 40 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), got[CELLS] = {0};
    window w = window_open(CREATE, sizeof got, MPI_COMM_WORLD);
    local_begin(&w);
    for (int i = 0; i < CELLS; i++)
        ((int *) w.base)[i] = 100 + i;
    local_end(&w);

    MPI_Info info;
    MPI_Session session;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Win_lock_all(0, w.win);
    for (int i = 0; i < CELLS; i++)
        MPI_Get(&got[i], 1, MPI_INT, peer, i * (MPI_Aint) sizeof(int), 1, MPI_INT, w.win);
    MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Win_flush(peer, w.win);
    for (int i = 0; i < CELLS; i++)
        CHECK(got[i], 100 + i);
    MPI_Win_unlock_all(w.win);
    window_close(&w);
    MPI_Info_free(&info);
    MPI_Session_finalize(&session);
    MPI_Finalize();
    return 0;
}
