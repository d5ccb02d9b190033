#include "scaling.h"

/* Time that grew with the square would be a hundredfold. The bound leaves room for caches. */
enum { FACTOR = 10, MOST_SLOWDOWN = 40 };

/* Processor time, summed over the ranks, which other jobs disturb far less than the clock's. */
static double cost_of(void (*work)(int size), int size)
{
    MPI_Barrier(MPI_COMM_WORLD);
    const clock_t start = clock();
    work(size);
    MPI_Barrier(MPI_COMM_WORLD);
    double cost = (double) (clock() - start) / CLOCKS_PER_SEC;
    MPI_Allreduce(MPI_IN_PLACE, &cost, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return cost;
}

/* Whether a batch goes by the mailbox or is taken back and copied, at several times the cost,
 * depends on the scheduler. The set-ups that have only one of those two ways get no such slack. */
static double slack_seconds(void)
{
    window w = window_open(CREATE, sizeof(int), MPI_COMM_WORLD);
    const bool has_mailbox = has_route(w.win, "mailbox");
    window_close(&w);
    return has_mailbox ? 3 : 0;
}

void check_linear(void (*work)(int size), int size, long long bytes_per_unit)
{
    const double slack = slack_seconds();
    const long long before = peak_reset();
    /* What is paid only once would count as the small run's, and so hide growth. */
    work(size / FACTOR / FACTOR);
    double small = cost_of(work, size / FACTOR);
    const double large = cost_of(work, size);
    const long long growth = peak_bytes() - before;
    small = (small + cost_of(work, size / FACTOR)) / 2;
    printf("rank %d: %d in %.3f s, %d in %.3f s, %lld KiB\n", world_rank(), size / FACTOR, small,
           size, large, growth / 1024);
    CHECK_AT_MOST(large, MOST_SLOWDOWN * small + slack);
    CHECK_AT_MOST(growth, 16LL * MIB + bytes_per_unit * size);
}
