/* ranks: 4 */
/* hosts: 5.0+ */
/* setups: sim-* */
/* mca: accelerator=sim btl_sim_accelerator=1 */
/* routes: self=*rdma */
/* A BTL with MCA_BTL_FLAGS_ACCELERATOR_RDMA serves window memory on an accelerator, created or
 * attached, also for the rank that owns it. Rank 2's window stays in host memory. */
#include "device.h"

enum { RANKS = 4 };

int main(void)
{
    MPI_Init(NULL, NULL);
    const int rank = world_rank();
    const array_t memory = array_make(2 != rank);
    trial_t trial = {.origin = array_make(rank < 2),
                     .result = array_make(rank % 2),
                     .compare = array_make(true)};
    for (int dynamic = 0; dynamic < 2; dynamic++) {
        MPI_Aint mine = 0, at[RANKS];
        memory.view[0] = 0;
        if (dynamic) {
            MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &trial.win);
            MPI_Win_attach(trial.win, memory.address, LENGTH * sizeof(int));
            MPI_Get_address(memory.address, &mine);
        } else {
            MPI_Win_create(memory.address, LENGTH * sizeof(int), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                           &trial.win);
        }
        MPI_Allgather(&mine, 1, MPI_AINT, at, 1, MPI_AINT, MPI_COMM_WORLD);
        for (int step = 0; step < 2; step++) {
            trial.target = (rank + step) % RANKS;
            trial.at = at[trial.target];
            every_operation(&trial);
        }
        MPI_Win_free(&trial.win);
        CHECK(memory.view[0], 50);
    }
    MPI_Finalize();
    return 0;
}
