/* ranks: 2 */
/* Erroneous, but right on stock (one node, TCP, the simulated NIC): the result of MPI_Fetch_and_op
 * is read as soon as the call returns, with no flush. */
#include "check.h"

enum { TICKETS = 50 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int peer = 1 - world_rank();
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, sizeof(long), MPI_COMM_WORLD);
        long one = 1, tickets[TICKETS];
        MPI_Win_lock_all(0, w.win);
        for (int i = 0; i < TICKETS; i++) {
            tickets[i] = -1;
            MPI_Fetch_and_op(&one, &tickets[i], MPI_LONG, peer, w.at[peer], MPI_SUM, w.win);
            CHECK(tickets[i], i);
        }
        MPI_Win_unlock_all(w.win);
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
