/* ranks: 3 */
/* setups: sim-full */
/* Under mpi_yield_when_idle a rank that awaits the accumulate lock yields to its holder, also on
 * a NIC that answers at once. It then makes 4 operations for each accumulate, and else about 40. */
#include <sched.h>
#include <signal.h>
#include <sys/time.h>

#include "nic.h"
#include "processor.h"

enum { TARGET = 0, ROUNDS = 3000, TURN_MICROSECONDS = 500, MOST_OPERATIONS_EACH = 12 };

static void give_way(int number)
{
    (void) number;
    sched_yield();
}

/* So that a rank often loses the processor while it holds the lock. Zero ends that. */
static void give_way_every(long microseconds)
{
    const struct sigaction action = {.sa_handler = give_way, .sa_flags = SA_RESTART};
    const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    CHECK(sigaction(SIGALRM, &action, NULL), 0);
    CHECK(setitimer(ITIMER_REAL, &timer, NULL), 0);
}

int main(void)
{
    const long double one = 1; /* too wide for an atomic */
    MPI_Init(NULL, NULL);
    share_one_processor(MPI_COMM_WORLD);
    window w = window_open(ALLOCATE, sizeof one, MPI_COMM_WORLD);
    local_begin(&w);
    *(long double *) w.base = 0;
    local_end(&w);

    MPI_Win_lock_all(0, w.win);
    MPI_Barrier(MPI_COMM_WORLD);
    const uint64_t before = sim_probe_operations(nic_probe());
    give_way_every(TURN_MICROSECONDS);
    for (int round = 0; TARGET != w.rank && round < ROUNDS; round++) {
        MPI_Accumulate(&one, 1, MPI_LONG_DOUBLE, TARGET, 0, 1, MPI_LONG_DOUBLE, MPI_SUM, w.win);
        MPI_Win_flush(TARGET, w.win);
    }
    give_way_every(0);
    const uint64_t each = (sim_probe_operations(nic_probe()) - before) / ROUNDS;
    printf("rank %d: %d network operations for each accumulate\n", w.rank, (int) each);
    CHECK(each <= MOST_OPERATIONS_EACH, 1);
    MPI_Win_unlock_all(w.win);

    local_begin(&w);
    CHECK((int) *(long double *) w.base, TARGET == w.rank ? 2 * ROUNDS : 0);
    local_end(&w);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
