/* ranks: 2 */
/* Subarray patches, whole rows at an offset among them, land in the right cells while both
 * ranks replace, add and read at once. A type may be freed right after the calls that use it. */
#include "check.h"

enum { SIDE = 96, CELLS = SIDE * SIDE };
static double source[CELLS], back[CELLS];

static void try_patch(int flavor, int row, int column, int rows, int columns)
{
    int peer = 1 - world_rank();
    window w = window_open(flavor, sizeof source, MPI_COMM_WORLD);
    MPI_Datatype patch;
    MPI_Type_create_subarray(2, (int[]){SIDE, SIDE}, (int[]){rows, columns}, (int[]){row, column},
                             MPI_ORDER_C, MPI_DOUBLE, &patch);
    MPI_Type_commit(&patch);
    memset(back, 0, sizeof back);

    MPI_Win_lock_all(0, w.win);
    MPI_Put(source, 1, patch, peer, w.at[peer], 1, patch, w.win);
    MPI_Win_flush_all(w.win);
    MPI_Accumulate(source, 1, patch, peer, w.at[peer], 1, patch, MPI_SUM, w.win);
    MPI_Win_flush_all(w.win);
    MPI_Get(back, 1, patch, peer, w.at[peer], 1, patch, w.win);
    MPI_Type_free(&patch);
    MPI_Win_unlock_all(w.win);

    local_begin(&w);
    for (int i = 0; i < CELLS; i++) {
        int r = i / SIDE - row, c = i % SIDE - column;
        double expected = r >= 0 && r < rows && c >= 0 && c < columns ? 2 * source[i] : 0;
        CHECK(((double *) w.base)[i], expected);
        CHECK(back[i], expected);
    }
    local_end(&w);
    window_close(&w);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < CELLS; i++)
        source[i] = i + 1;
    FOR_EACH_FLAVOR (f) {
        try_patch(f, 3, 5, 80, 70);
        try_patch(f, 10, 0, 4, SIDE);
        try_patch(f, SIDE - 1, SIDE - 1, 1, 1);
        try_patch(f, 0, SIDE - 1, SIDE, 1);
    }
    MPI_Finalize();
    return 0;
}
