/* What an open window that nobody uses costs MPI_Send and MPI_Recv.
 *
 * ping_no_window: an 8-byte round trip, before the process has had any window.
 * ping_idle_window: the same, once a window has been opened and used in both directions. */
#include "harness.h"

static const double ROUND_SECONDS = 0.02;

typedef struct {
    long trips;
    bool right;
} ping_t;

static void ping(void *state, long count)
{
    ping_t *game = state;
    for (long i = 0; i < count; i++, game->trips++) {
        long received = -1;
        if (0 == bench_rank) {
            MPI_Send(&game->trips, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD);
            MPI_Recv(&received, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(&received, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&received, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
        }
        game->right &= received == game->trips;
    }
}

static void measure(const char *kernel, bool right_so_far)
{
    if (bench_chosen(kernel)) {
        ping_t game = {.right = right_so_far};
        double seconds = bench_measure(ping, &game, ROUND_SECONDS);
        bench_report(kernel, seconds, game.right);
    }
}

/* A component may start to poll for a peer only after the first contact. */
static bool use_once(const bench_window_t *window)
{
    int peer = 1 - bench_rank;
    double one = 1, found = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, window->win);
    MPI_Accumulate(&one, 1, MPI_DOUBLE, peer, 0, 1, MPI_DOUBLE, MPI_SUM, window->win);
    MPI_Win_flush(peer, window->win);
    MPI_Get(&found, 1, MPI_DOUBLE, peer, 0, 1, MPI_DOUBLE, window->win);
    MPI_Win_unlock(peer, window->win);
    return one == found;
}

int main(int argc, char **argv)
{
    bench_start(argc, argv, MPI_THREAD_SINGLE);
    ping_t warm_up = {.right = true};
    bench_measure(ping, &warm_up, ROUND_SECONDS); /* or the first kernel would start colder */
    measure("ping_no_window", warm_up.right);
    bench_window_t window = bench_open_window(4096);
    measure("ping_idle_window", use_once(&window));
    bench_close_window(&window);
    return bench_finish();
}
