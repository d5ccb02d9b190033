/* ranks: 3 */
/* Memory from MPI_Win_allocate is aligned for every predefined type on every rank,
 * whatever sizes the other ranks ask for. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int extra = 0; extra < 12; extra++) {
        void *base;
        MPI_Win win;
        MPI_Win_allocate(32 + extra + world_rank(), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
        CHECK((uintptr_t) base % _Alignof(long double), 0);
        MPI_Win_free(&win);
    }
    MPI_Finalize();
    return 0;
}
