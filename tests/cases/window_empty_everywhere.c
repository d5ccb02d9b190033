/* ranks: 3 */
/* A window of size zero on every rank can be created, queried, synchronised and freed. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int next = (world_rank() + 1) % 3;
    FOR_EACH_FLAVOR (f) {
        MPI_Win win;
        MPI_Aint *size;
        void *base;
        int found;
        if (f == ALLOCATE)
            MPI_Win_allocate(0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
        else if (f == CREATE)
            MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        else
            MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Win_get_attr(win, MPI_WIN_SIZE, &size, &found);
        CHECK(found, 1);
        CHECK(*size, 0);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
        MPI_Put(NULL, 0, MPI_INT, next, 0, 0, MPI_INT, win);
        MPI_Win_unlock(next, win);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_fence(0, win);
        MPI_Get(NULL, 0, MPI_INT, next, 0, 0, MPI_INT, win);
        MPI_Win_fence(0, win);
        MPI_Win_free(&win);
    }
    MPI_Finalize();
    return 0;
}
