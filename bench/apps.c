/* Application-shaped runs, in one job so that they share its start-up. */
#include "apps.h"
#include "harness.h"

int main(int argc, char **argv)
{
    bench_start(argc, argv, MPI_THREAD_SINGLE);
    bench_hash_table();
    bench_halo();
    return bench_finish();
}
