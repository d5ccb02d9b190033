/* ranks: 2 */
/* hosts: 5.0+ */
/* setups: node tcp sim-full */
/* mca: accelerator=sim */
/* A long transfer to or from an accelerator takes host memory for a few blocks, not for all of it.
 */
#include "../accelerator/device.h"
#include "resources.h"

enum { COUNT = 12 * MIB, BYTES = COUNT * sizeof(int), ALLOWED = BYTES / 4 };

int main(void)
{
    MPI_Init(NULL, NULL);
    sim_device_allocate_fn *allocate
        = (sim_device_allocate_fn *) find_symbol(SIM_DEVICE_ALLOCATE_SYMBOL);
    sim_device_backing_fn *backing
        = (sim_device_backing_fn *) find_symbol(SIM_DEVICE_BACKING_SYMBOL);
    window w = window_open(CREATE, BYTES, MPI_COMM_WORLD);
    if (0 == w.rank) {
        int *origin = allocate(BYTES), *result = allocate(BYTES);
        int *operands = backing(origin), *fetched = backing(result);
        for (int i = 0; i < COUNT; i++) {
            operands[i] = i;
            fetched[i] = -1;
        }
        const long long before = peak_reset();
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
        MPI_Accumulate(origin, COUNT, MPI_INT, 1, 0, COUNT, MPI_INT, MPI_SUM, w.win);
        MPI_Get_accumulate(origin, COUNT, MPI_INT, result, COUNT, MPI_INT, 1, 0, COUNT, MPI_INT,
                           MPI_SUM, w.win);
        MPI_Win_unlock(1, w.win);
        CHECK_AT_MOST(peak_bytes() - before, ALLOWED);
        CHECK(memcmp(fetched, operands, BYTES), 0);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
