/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): the target type of a
 * scatter-add names some cells more than once. Every contribution is added, also while the owner
 * computes. */
#include "check.h"
#include <unistd.h>

enum { BINS = 8, SAMPLES = 64, OWNER = 1 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int bins[SAMPLES];
    double weights[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        bins[i] = 3 * i % BINS;
        weights[i] = 0.5;
    }
    MPI_Datatype scatter;
    MPI_Type_create_indexed_block(SAMPLES, 1, bins, MPI_DOUBLE, &scatter);
    MPI_Type_commit(&scatter);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, BINS * sizeof(double), MPI_COMM_WORLD);
        MPI_Win_fence(0, w.win);
        MPI_Accumulate(weights, SAMPLES, MPI_DOUBLE, OWNER, w.at[OWNER], 1, scatter, MPI_SUM,
                       w.win);
        if (w.rank == OWNER)
            usleep(100000);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w.win);
        for (int i = 0; i < BINS && w.rank == OWNER; i++)
            CHECK(((double *) w.base)[i], 2 * 0.5 * SAMPLES / BINS);
        window_close(&w);
    }
    MPI_Type_free(&scatter);
    MPI_Finalize();
    return 0;
}
