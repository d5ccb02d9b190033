/* ranks: 2 */
/* Transfers with a count of zero succeed, complete their requests and change nothing. */
#include "check.h"

static void try_nothing(window *w, void *in, void *out, MPI_Datatype type)
{
    int peer = 1 - w->rank;
    MPI_Aint at = w->at[peer];
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w->win);
    MPI_Put(in, 0, type, peer, at, 0, type, w->win);
    MPI_Get(out, 0, type, peer, at, 0, type, w->win);
    MPI_Accumulate(in, 0, type, peer, at, 0, type, MPI_SUM, w->win);
    MPI_Get_accumulate(in, 0, type, out, 0, type, peer, at, 0, type, MPI_SUM, w->win);
    MPI_Rput(in, 0, type, peer, at, 0, type, w->win, &requests[0]);
    MPI_Rget(out, 0, type, peer, at, 0, type, w->win, &requests[1]);
    MPI_Raccumulate(in, 0, type, peer, at, 0, type, MPI_SUM, w->win, &requests[2]);
    MPI_Rget_accumulate(in, 0, type, out, 0, type, peer, at, 0, type, MPI_SUM, w->win,
                        &requests[3]);
    MPI_Waitall(4, requests, statuses);
    MPI_Win_unlock(peer, w->win);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Datatype strided;
    MPI_Type_vector(2, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(int), MPI_COMM_WORLD);
        int in = 5, out = 6;
        try_nothing(&w, NULL, NULL, MPI_INT);
        try_nothing(&w, &in, &out, strided);
        CHECK(out, 6);
        local_begin(&w);
        CHECK(*(int *) w.base, 0);
        local_end(&w);
        window_close(&w);
    }
    MPI_Type_free(&strided);
    MPI_Finalize();
    return 0;
}
