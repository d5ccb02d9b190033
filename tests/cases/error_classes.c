/* ranks: 2 */
/* Misuse is reported with the fitting error class, and the window works afterwards.
 * This is a quality goal: the calls are erroneous, and the standard does not demand detection. */
#include "check.h"

static int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank(), value = 4;
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
        CHECK(class_of(MPI_Win_lock(MPI_LOCK_SHARED, -77, 0, w.win)), MPI_ERR_RANK);
        CHECK(class_of(MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, w.win)), MPI_ERR_RANK);
        CHECK(class_of(MPI_Put(&value, 1, MPI_INT, peer, w.at[peer], 1, MPI_INT, w.win)),
              MPI_ERR_RMA_SYNC);
        CHECK(class_of(MPI_Win_unlock(peer, w.win)), MPI_ERR_RMA_SYNC);
        CHECK(class_of(MPI_Win_unlock_all(w.win)), MPI_ERR_RMA_SYNC);
        CHECK(class_of(MPI_Win_flush(peer, w.win)), MPI_ERR_RMA_SYNC);
        CHECK(class_of(MPI_Win_complete(w.win)), MPI_ERR_RMA_SYNC);
        CHECK(class_of(MPI_Win_wait(w.win)), MPI_ERR_RMA_SYNC);
        if (f != DYNAMIC)
            CHECK(class_of(MPI_Win_attach(w.win, &value, sizeof value)), MPI_ERR_RMA_FLAVOR);
        MPI_Win_set_errhandler(w.win, MPI_ERRORS_ARE_FATAL);

        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Put(&value, 1, MPI_INT, peer, w.at[peer], 1, MPI_INT, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        CHECK(*(int *) w.base, value);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
