/* ranks: 2 */
/* setups: sim-uct */
/* A put is in its target once a call has completed it there, though the NIC's flush of one endpoint
 * may return early. */
#define _GNU_SOURCE
#include <sys/uio.h>
#include <unistd.h>

#include "support.h"

enum { ORIGIN, TARGET, ROUNDS = 200 };

static struct {
    pid_t pid;
    void *word;
} target;

/* Not through MPI, whose progress would land a put that is still in the NIC. */
static void check_landed(int expected)
{
    int found = 0;
    const struct iovec local = {&found, sizeof found}, remote = {target.word, sizeof found};
    CHECK(process_vm_readv(target.pid, &local, 1, &remote, 1, 0), sizeof found);
    CHECK(found, expected);
}

static int put_new_value(const window *w)
{
    static int value;
    value++;
    MPI_Put(&value, 1, MPI_INT, TARGET, w->at[TARGET], 1, MPI_INT, w->win);
    return value;
}

static void complete_in_every_way(const window *w)
{
    MPI_Win_lock(MPI_LOCK_SHARED, TARGET, 0, w->win);
    int value = put_new_value(w);
    MPI_Win_flush(TARGET, w->win);
    check_landed(value);
    value = put_new_value(w);
    MPI_Win_unlock(TARGET, w->win);
    check_landed(value);

    MPI_Win_lock_all(0, w->win);
    value = put_new_value(w);
    MPI_Win_flush_all(w->win);
    check_landed(value);
    value = put_new_value(w);
    MPI_Win_unlock_all(w->win);
    check_landed(value);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (flavor) {
        window w = window_open(flavor, sizeof(int), MPI_COMM_WORLD);
        target.pid = getpid();
        target.word = w.base;
        MPI_Bcast(&target, sizeof target, MPI_BYTE, TARGET, MPI_COMM_WORLD);
        for (int round = 0; ORIGIN == w.rank && round < ROUNDS; round++) {
            complete_in_every_way(&w);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
