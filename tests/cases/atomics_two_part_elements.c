/* ranks: 2 */
/* A single 8-byte element made of two halves, a float complex or an MPI_2INT,
 * is combined by the rule of its type and never as one 64-bit integer. */
#include "check.h"
#include <complex.h>

typedef struct {
    float complex z;
    int pair[2];
} cell;

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    const cell operand = {3 + 4 * I, {2, 9}};
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(cell), MPI_COMM_WORLD);
        MPI_Aint pair_at = w.at[peer] + (MPI_Aint) sizeof operand.z;
        cell *mine = w.base, old[2];
        local_begin(&w);
        *mine = (cell){1 + 2 * I, {5, 1}};
        local_end(&w);
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Fetch_and_op(&operand.z, &old[0].z, MPI_C_FLOAT_COMPLEX, peer, w.at[peer], MPI_PROD,
                         w.win);
        MPI_Fetch_and_op(&operand.z, &old[1].z, MPI_C_FLOAT_COMPLEX, peer, w.at[peer], MPI_SUM,
                         w.win);
        MPI_Fetch_and_op(operand.pair, old[0].pair, MPI_2INT, peer, pair_at, MPI_MINLOC, w.win);
        MPI_Win_unlock(peer, w.win);
        CHECK(crealf(old[1].z), -5);
        CHECK(cimagf(old[1].z), 10);
        CHECK(old[0].pair[0], 5);
        CHECK(old[0].pair[1], 1);
        local_begin(&w);
        CHECK(crealf(mine->z), -2);
        CHECK(cimagf(mine->z), 14);
        CHECK(mine->pair[0], 2);
        CHECK(mine->pair[1], 9);
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
