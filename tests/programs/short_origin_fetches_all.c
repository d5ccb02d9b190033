/* ranks: 2 */
/* An MPI_Get_accumulate with fewer operands than targets fetches them all, and changes only the
 * first. One array may be both its operand and its result. */
#include "support.h"

enum { CELLS = 600, OPERANDS = 250 };

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, CELLS * sizeof(int), MPI_COMM_WORLD);
        const int peer = 1 - w.rank;
        int ramp[CELLS], former[CELLS];
        for (int i = 0; i < CELLS; i++) {
            ramp[i] = i;
        }
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
        MPI_Accumulate(ramp, CELLS, MPI_INT, peer, w.at[peer], CELLS, MPI_INT, MPI_SUM, w.win);
        MPI_Get_accumulate(ramp, OPERANDS, MPI_INT, former, CELLS, MPI_INT, peer, w.at[peer], CELLS,
                           MPI_INT, MPI_SUM, w.win);
        MPI_Win_flush(peer, w.win);
        CHECK(memcmp(former, ramp, sizeof ramp), 0);
        MPI_Get_accumulate(ramp, CELLS, MPI_INT, ramp, CELLS, MPI_INT, peer, w.at[peer], CELLS,
                           MPI_INT, MPI_SUM, w.win);
        MPI_Win_unlock(peer, w.win);
        local_begin(&w);
        for (int i = 0; i < CELLS; i++) {
            CHECK(ramp[i], i < OPERANDS ? 2 * i : i);
            CHECK(((int *) w.base)[i], i < OPERANDS ? 3 * i : 2 * i);
        }
        local_end(&w);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
