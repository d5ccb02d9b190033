/* ranks: 2 */
/* setups: tcp */
/* Under MPI_THREAD_FUNNELED only one thread calls MPI, so lock, get and unlock should cost one
 * round trip, as under MPI_THREAD_SINGLE. It counts packets, so it needs one rank on each of two
 * quiet hosts, joined by eth0. */
#include "check.h"

enum { EPOCHS = 500 };

static long packets_received(void)
{
    long packets = 0;
    FILE *file = fopen("/sys/class/net/eth0/statistics/rx_packets", "r");
    CHECK(file != NULL, 1);
    CHECK(fscanf(file, "%ld", &packets), 1);
    fclose(file);
    return packets;
}

int main(int argc, char **argv)
{
    int provided, value;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    window w = window_open(ALLOCATE, sizeof(int), MPI_COMM_WORLD);
    if (w.rank == 0) {
        long before = packets_received();
        for (int i = 0; i < EPOCHS; i++) {
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w.win);
            MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, w.win);
            MPI_Win_unlock(1, w.win);
        }
        long round_trips = (packets_received() - before + EPOCHS / 2) / EPOCHS;
        CHECK(round_trips, 1);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
