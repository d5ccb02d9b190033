/* protocol/lock.c under the worst schedule: some writers only ever try while the lock is held, and
 * another takes it again as soon as it has let go. */
#include "protocol/lock.h"

#include "support.h"

enum { UNLUCKY = 3, POLLER = UNLUCKY, PATIENCE_SECONDS = 10 };

static osc_rdma_control_t control;

static osc_rdma_attempt_t writer(int rank)
{
    return (osc_rdma_attempt_t){.mode = OSC_RDMA_EXCLUSIVE, .rank = rank};
}

static void unlock(int rank)
{
    CHECK(osc_rdma_lock_writer(control.lock), rank);
    osc_rdma_lock_release_mapped(&control, osc_rdma_lock_share(OSC_RDMA_EXCLUSIVE, rank));
}

/* A NIC's writer guesses the word, and so may need a few tries at a lock that it can have. */
static bool tries_often(osc_rdma_peer_t *target, osc_rdma_attempt_t *attempt)
{
    bool has_it = false;
    for (int i = 0; i < 4 && !has_it; i++) {
        has_it = osc_rdma_lock_try(target, attempt);
    }
    return has_it;
}

static void all_are_served(bool nic_atomics)
{
    osc_rdma_context_t context = {.nic_atomics = nic_atomics};
    osc_rdma_peer_t target = {.context = &context, .control = &control};
    osc_rdma_attempt_t poller = writer(POLLER), unlucky[UNLUCKY];
    bool was_served[UNLUCKY] = {false};
    int served = 0;
    for (int rank = 0; rank < UNLUCKY; rank++) {
        unlucky[rank] = writer(rank);
    }

    for (const double end = seconds() + PATIENCE_SECONDS;;) {
        const bool poller_has_it = tries_often(&target, &poller);
        for (int rank = 0; rank < UNLUCKY; rank++) {
            if (!was_served[rank] && osc_rdma_lock_try(&target, &unlucky[rank])) {
                CHECK(poller_has_it, false);
                unlock(rank);
                was_served[rank] = true;
                served++;
            }
        }
        if (poller_has_it) {
            unlock(POLLER);
            poller = writer(POLLER);
        }
        if ((poller_has_it && UNLUCKY == served) || seconds() > end) {
            break;
        }
    }
    CHECK(served, UNLUCKY);
    CHECK(control.lock, 0);
}

int main(void)
{
    all_are_served(false);
    all_are_served(true);
    return 0;
}
