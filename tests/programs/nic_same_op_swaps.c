/* ranks: 3 */
/* setups: sim-ugni sim-minimal */
/* mca: osc_rdma_lenient=0 */
/* Under accumulate_ops=same_op a compare-and-swap takes no lock. So it must be a network atomic on
 * every rank, even on one that has a bulk accumulate queued for other cells of that target. */
#include "support.h"

enum { TARGET, MIXER, ROUNDS = 1500, COUNTER = 0, FIRST_CELL = 1, CELLS = 4 };

int main(void)
{
    const long ones[CELLS] = {1, 1, 1, 1};
    long *cells, guess = 0, wins = 0, all_wins = 0;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Info info = info_with("accumulate_ops", "same_op");
    MPI_Datatype strided = committed_vector(CELLS, 1, 2, MPI_LONG);
    MPI_Win_allocate((FIRST_CELL + 2 * CELLS) * sizeof(long), sizeof(long), info, MPI_COMM_WORLD,
                     &cells, &win);
    MPI_Win_lock_all(0, win);
    cells[COUNTER] = cells[FIRST_CELL] = 0;
    MPI_Win_sync(win);
    MPI_Barrier(MPI_COMM_WORLD);

    /* The others go on for as long as the mixer does. */
    MPI_Request mixed = MPI_REQUEST_NULL;
    if (MIXER != world_rank()) {
        MPI_Ibarrier(MPI_COMM_WORLD, &mixed);
    }
    for (int round = 1, over = 0; !over; round++) {
        const long next = guess + 1;
        long found;
        if (MIXER == world_rank()) {
            MPI_Accumulate(ones, CELLS, MPI_LONG, TARGET, FIRST_CELL, 1, strided, MPI_SUM, win);
        }
        MPI_Compare_and_swap(&next, &guess, &found, MPI_LONG, TARGET, COUNTER, win);
        MPI_Win_flush(TARGET, win);
        wins += found == guess;
        guess = found == guess ? next : found;
        MPI_Test(&mixed, &over, MPI_STATUS_IGNORE);
        over = MIXER == world_rank() ? ROUNDS == round : over;
    }
    if (MIXER == world_rank()) {
        MPI_Ibarrier(MPI_COMM_WORLD, &mixed);
        MPI_Wait(&mixed, MPI_STATUS_IGNORE);
    }

    MPI_Allreduce(&wins, &all_wins, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Win_sync(win);
    if (TARGET == world_rank()) {
        CHECK(cells[COUNTER], all_wins);
        CHECK(cells[FIRST_CELL], ROUNDS);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Type_free(&strided);
    MPI_Info_free(&info);
    MPI_Finalize();
    return 0;
}
