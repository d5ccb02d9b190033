/* ranks: 2 */
/* setups: sim-full sim-uct */
/* A buffer that the NIC will not register is staged. A failed registration is slow, so one call
 * tries it once, not for each chunk. */
#include "nic.h"

enum { ORIGIN, TARGET, BYTES = 1 << 20, PATTERN = 0x5a };

static void transfer_unregistered(MPI_Win win)
{
    static char sent[BYTES], fetched[BYTES];
    sim_probe_t *probe = nic_probe();
    memset(sent, PATTERN, BYTES);
    acquire(MPI_LOCK_EXCLUSIVE, TARGET, win);
    probe->fail_count = UINT64_MAX;

    MPI_Put(sent, BYTES, MPI_CHAR, TARGET, 0, BYTES, MPI_CHAR, win);
    MPI_Win_flush(TARGET, win);
    CHECK(probe->failed_registrations, 1);

    MPI_Get(fetched, BYTES, MPI_CHAR, TARGET, 0, BYTES, MPI_CHAR, win);
    MPI_Win_flush(TARGET, win);
    CHECK_AT_MOST(probe->failed_registrations, 2);
    CHECK(bytes_other_than(PATTERN, fetched, BYTES), 0);

    /* The failure may have been a passing shortage: it does not turn registration off. */
    static char other[BYTES];
    const uint64_t registrations = probe->registrations;
    probe->fail_count = 0;
    MPI_Get(other, BYTES, MPI_CHAR, TARGET, 0, BYTES, MPI_CHAR, win);
    MPI_Win_unlock(TARGET, win);
    CHECK(probe->registrations > registrations, true);
    CHECK(bytes_other_than(PATTERN, other, BYTES), 0);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    window w = window_open(CREATE, BYTES, MPI_COMM_WORLD);
    if (ORIGIN == w.rank) {
        transfer_unregistered(w.win);
    }
    window_close(&w);
    MPI_Finalize();
    return 0;
}
