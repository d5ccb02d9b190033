/* What progress costs a target on a large node. Open MPI, any number of ranks from three.
 *
 *   mpirun -n N --host localhost:N senders
 *
 * Rank 0 calls MPI_Iprobe, rank 1 sends it a put now and then, and the others sleep outside MPI.
 * Each kernel is rank 0's CPU time for one call. The windows are created over the program's memory.
 *
 * probe_one_sender: the two have a window of their own, and no other rank has had one.
 * probe_past_senders: the window is over all ranks, and each has sent rank 0 one put. */
#define _POSIX_C_SOURCE 200809L
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "timing.h"

enum { TARGET, SENDER, FIRST_SLEEPER, MOST_RANKS = 1024, PROBES = 200000 };
enum { STOP_TAG, UNUSED_TAG };

/* Long enough that the target mostly looks for work, and seldom does any. */
static const double SECONDS_BETWEEN_PUTS = 50e-6;

static int rank, size;
static int pid_of[MOST_RANKS];
static sigset_t wake_signal;

static void sleep_until_woken(void)
{
    int number;
    sigwait(&wake_signal, &number);
}

static void wake_sleepers(void)
{
    for (int sleeper = FIRST_SLEEPER; sleeper < size; sleeper++) {
        kill(pid_of[sleeper], SIGUSR1);
    }
}

static void put_own_rank(MPI_Win win)
{
    MPI_Put(&rank, 1, MPI_INT, TARGET, rank, 1, MPI_INT, win);
    MPI_Win_flush(TARGET, win);
}

static void send_until_stopped(MPI_Win win)
{
    MPI_Request stop;
    MPI_Irecv(NULL, 0, MPI_BYTE, TARGET, STOP_TAG, MPI_COMM_WORLD, &stop);
    for (int stopped = 0; !stopped; MPI_Test(&stop, &stopped, MPI_STATUS_IGNORE)) {
        put_own_rank(win);
        for (const double end = bench_now() + SECONDS_BETWEEN_PUTS; bench_now() < end;) {
        }
    }
}

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double) time.tv_sec + 1e-9 * (double) time.tv_nsec;
}

static double probe_round(void)
{
    const double start = cpu_seconds();
    for (int i = 0, found; i < PROBES; i++) {
        MPI_Iprobe(SENDER, UNUSED_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    return (cpu_seconds() - start) / PROBES;
}

static double time_probes(void)
{
    double seconds[BENCH_ROUNDS];
    for (int r = 0; r < BENCH_ROUNDS; r++) {
        probe_round(); /* while the others fall asleep */
    }
    for (int r = 0; r < BENCH_ROUNDS; r++) {
        seconds[r] = probe_round();
    }
    return bench_median(seconds);
}

/* Collective over `comm`, which holds the first ranks of the job. It ends by waking the rest. */
static bool measure(const char *kernel, MPI_Comm comm)
{
    int words[MOST_RANKS] = {0}, members;
    bool right = true;
    MPI_Win win;
    MPI_Comm_size(comm, &members);
    MPI_Win_create(words, sizeof words, sizeof words[0], MPI_INFO_NULL, comm, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    put_own_rank(win);
    MPI_Barrier(comm);
    if (TARGET == rank) {
        const double seconds = time_probes();
        MPI_Send(NULL, 0, MPI_BYTE, SENDER, STOP_TAG, MPI_COMM_WORLD);
        wake_sleepers();
        MPI_Win_sync(win);
        for (int member = 0; member < members; member++) {
            right &= member == words[member];
        }
        bench_print(kernel, seconds, right);
    } else if (SENDER == rank) {
        send_until_stopped(win);
    } else {
        sleep_until_woken();
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return right;
}

/* The ranks that share a core must yield it. The target must not, or we would time sched_yield.
 * Open MPI 5 overrules this unless it is told of a slot for each rank. */
static void prepare_process(void)
{
    const char *own_rank = getenv("OMPI_COMM_WORLD_RANK");
    const bool is_target = NULL != own_rank && 0 == strcmp(own_rank, "0");
    setenv("OMPI_MCA_mpi_yield_when_idle", is_target ? "0" : "1", 1);
    sigemptyset(&wake_signal);
    sigaddset(&wake_signal, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wake_signal, NULL); /* now, so that MPI's threads block it too */
}

int main(void)
{
    prepare_process();
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size <= FIRST_SLEEPER || size > MOST_RANKS) {
        fprintf(stderr, "senders needs %d to %d ranks\n", FIRST_SLEEPER + 1, MOST_RANKS);
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    const int pid = getpid();
    MPI_Comm pair;
    MPI_Allgather(&pid, 1, MPI_INT, pid_of, 1, MPI_INT, MPI_COMM_WORLD);
    MPI_Comm_split(MPI_COMM_WORLD, rank < FIRST_SLEEPER ? 0 : MPI_UNDEFINED, rank, &pair);

    bool right = true;
    if (MPI_COMM_NULL == pair) {
        sleep_until_woken();
    } else {
        right = measure("probe_one_sender", pair);
        MPI_Comm_free(&pair);
    }
    right &= measure("probe_past_senders", MPI_COMM_WORLD);
    MPI_Finalize();
    return !right;
}
