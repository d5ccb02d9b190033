/* ranks: 2 */
/* Not promised, but right on stock (one node, TCP, the simulated NIC): an exclusive lock with no
 * operation inside keeps other ranks out while its holder updates a file. */
#include "check.h"
#include <fcntl.h>
#include <unistd.h>

enum { ROUNDS = 20 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    char name[] = "/tmp/lax_mutex_XXXXXX";
    int file = world_rank() == 0 ? mkstemp(name) : -1, count = 0;
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (world_rank() != 0)
        file = open(name, O_RDWR);
    CHECK(file >= 0, 1);
    window w = window_open(CREATE, sizeof(int), MPI_COMM_WORLD);
    if (w.rank == 0)
        unlink(name);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w.win);
        CHECK(pread(file, &count, sizeof count, 0) >= 0, 1);
        usleep(5000);
        count++;
        CHECK(pwrite(file, &count, sizeof count, 0), sizeof count);
        MPI_Win_unlock(0, w.win);
        MPI_Barrier(w.comm);
    }
    CHECK(pread(file, &count, sizeof count, 0), sizeof count);
    CHECK(count, 2 * ROUNDS);
    window_close(&w);
    MPI_Finalize();
    return 0;
}
