/* ranks: 2 */
/* An accumulate pairs elements in type-map order, even when origin and target blocks have
 * different lengths and the target blocks are not sorted. Gaps stay untouched. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    MPI_Datatype origin, target;
    MPI_Type_vector(3, 2, 4, MPI_DOUBLE, &origin);
    MPI_Type_indexed(3, (int[]){3, 1, 2}, (int[]){7, 0, 3}, MPI_DOUBLE, &target);
    MPI_Type_commit(&origin);
    MPI_Type_commit(&target);
    const double source[10] = {1, 2, -1, -1, 3, 4, -1, -1, 5, 6};
    const double added[10] = {4, 0, 0, 5, 6, 0, 0, 1, 2, 3};

    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof added, MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        for (int i = 0; i < 3; i++)
            MPI_Accumulate(source, 1, origin, peer, w.at[peer], 1, target, MPI_SUM, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        for (int i = 0; i < 10; i++)
            CHECK(((double *) w.base)[i], 3 * added[i]);
        local_end(&w);
        window_close(&w);
    }
    MPI_Type_free(&origin);
    MPI_Type_free(&target);
    MPI_Finalize();
    return 0;
}
