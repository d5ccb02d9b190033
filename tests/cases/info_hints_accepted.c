/* ranks: 2 */
/* Truthful standard hints and unknown keys, given at creation or later,
 * never stop a window from working. */
#include "check.h"

static const char *const hints[][2] = {
    {"no_locks", "true"},
    {"accumulate_ordering", "none"},
    {"accumulate_ordering", "rar,waw"},
    {"accumulate_ops", "same_op"},
    {"same_size", "true"},
    {"same_disp_unit", "true"},
    {"mpi_accumulate_granularity", "4"},
    {"not_a_known_key", "anything"},
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    const int one = 1;
    for (size_t h = 0; h < sizeof hints / sizeof hints[0]; h++) {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, hints[h][0], hints[h][1]);
        for (int late = 0; late < 2; late++) {
            int *mine;
            MPI_Win win;
            MPI_Win_allocate(sizeof(int), sizeof(int), late ? MPI_INFO_NULL : info, MPI_COMM_WORLD,
                             &mine, &win);
            if (late)
                MPI_Win_set_info(win, info);
            *mine = 10;
            MPI_Win_fence(0, win);
            MPI_Accumulate(&one, 1, MPI_INT, peer, 0, 1, MPI_INT, MPI_SUM, win);
            MPI_Win_fence(0, win);
            CHECK(*mine, 11);
            MPI_Win_free(&win);
        }
        MPI_Info_free(&info);
    }
    MPI_Finalize();
    return 0;
}
