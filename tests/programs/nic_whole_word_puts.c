/* ranks: 2 */
/* setups: sim-hosts */
/* mca: btl_sim_put_alignment=8 */
/* routes: self=direct remote=message btl= */
/* A NIC that puts only whole words would rewrite the bytes beside a short put, and undo a store of
 * their owner's. So no put goes through it, short or long. */
#include "nic.h"

enum { ORIGIN, TARGET, PUTS = 300, BYTES = 1 << 16, PATTERN = 0x5a };

/* The origin counts in one int, and the target in the other half of the same word. */
static void count_side_by_side(const window *w)
{
    volatile int *halves = w->base;
    MPI_Win_lock_all(0, w->win);
    for (int count = 1; ORIGIN == w->rank && count <= PUTS; count++) {
        MPI_Put(&count, 1, MPI_INT, TARGET, w->at[TARGET], 1, MPI_INT, w->win);
        MPI_Win_flush(TARGET, w->win);
    }
    for (int count = 1; TARGET == w->rank && PUTS != halves[0]; count++) {
        int flag;
        halves[1] = count;
        MPI_Win_sync(w->win);
        MPI_Iprobe(ORIGIN, 0, w->comm, &flag, MPI_STATUS_IGNORE);
        CHECK(halves[1], count);
    }
    MPI_Win_unlock_all(w->win);
}

static void put_whole_words(const window *w)
{
    static _Alignas(8) char sent[BYTES];
    const int other = 1 - w->rank;
    memset(sent, PATTERN, BYTES);
    MPI_Win_fence(0, w->win);
    MPI_Put(sent, BYTES, MPI_CHAR, other, w->at[other], BYTES, MPI_CHAR, w->win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    CHECK(bytes_other_than(PATTERN, w->base, BYTES), 0);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (flavor) {
        window w = window_open(flavor, BYTES, MPI_COMM_WORLD);
        count_side_by_side(&w);
        MPI_Barrier(w.comm);
        put_whole_words(&w);
        window_close(&w);
    }
    CHECK(nic_probe()->puts, 0);
    MPI_Finalize();
    return 0;
}
