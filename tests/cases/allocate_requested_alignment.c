/* ranks: 3 */
/* MPI_Win_allocate honours the mpi_minimum_memory_alignment key on every rank. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (unsigned alignment = 64; alignment <= 4096; alignment *= 4) {
        char text[16];
        void *base;
        MPI_Info info;
        MPI_Win win;
        snprintf(text, sizeof text, "%u", alignment);
        MPI_Info_create(&info);
        MPI_Info_set(info, "mpi_minimum_memory_alignment", text);
        MPI_Win_allocate(40 + 8 * world_rank(), 1, info, MPI_COMM_WORLD, &base, &win);
        CHECK((uintptr_t) base % alignment, 0);
        MPI_Win_free(&win);
        MPI_Info_free(&info);
    }
    MPI_Finalize();
    return 0;
}
