/* ranks: 2 */
/* MPI_BOR, MPI_BAND and MPI_BXOR on a single 64-bit word act on all 64 bits. */
#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    const MPI_Op ops[] = {MPI_BOR, MPI_BAND, MPI_BXOR};
    const uint64_t operands[] = {0xff000000000000ff, 0x0f0000000000000f, 0x1100000000000011};
    const uint64_t held[] = {0, 0xff000000000000ff, 0x0f0000000000000f, 0x1e0000000000001e};
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(uint64_t), MPI_COMM_WORLD);
        for (int i = 0; i < 3; i++) {
            uint64_t old = 1;
            MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, w.win);
            MPI_Fetch_and_op(&operands[i], &old, MPI_UINT64_T, peer, w.at[peer], ops[i], w.win);
            MPI_Win_unlock(peer, w.win);
            local_begin(&w);
            CHECK(*(uint64_t *) w.base, held[i + 1]);
            CHECK(old, held[i]);
            local_end(&w);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
