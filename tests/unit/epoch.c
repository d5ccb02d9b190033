/* Every state of sync/epoch.h against every event. The oracle knows no states: it keeps the calls
 * that are open, and judges them by the standard's section "Synchronization Calls". */
#include "sync/epoch.h"

#include "support.h"

typedef struct {
    bool fenced;   /* the last synchronization was a fence that lets operations follow */
    bool accessed; /* and one has, so that it began an epoch */
    bool started, posted;
    bool locks, locks_all;
    bool has_every_rank;
} calls_t;

/* Access epochs on one window are disjoint, but for locks on different targets. */
static bool is_accessing(calls_t calls)
{
    return calls.accessed || calls.started || calls.locks || calls.locks_all;
}

static bool is_legal(calls_t calls, osc_rdma_epoch_event_t event)
{
    switch (event) {
    case OSC_RDMA_ON_FENCE: /* it ends and begins both kinds of epoch, but only its own */
    case OSC_RDMA_ON_LAST_FENCE:
        return !calls.started && !calls.locks && !calls.locks_all && !calls.posted;
    case OSC_RDMA_ON_FIRST_ACCESS:
        return calls.fenced;
    case OSC_RDMA_ON_START:
    case OSC_RDMA_ON_LOCK_ALL:
        return !is_accessing(calls);
    case OSC_RDMA_ON_COMPLETE:
        return calls.started;
    case OSC_RDMA_ON_POST: /* exposure epochs are disjoint too, and a fence's is one */
        return !calls.posted && !calls.accessed;
    case OSC_RDMA_ON_WAIT:
        return calls.posted;
    case OSC_RDMA_ON_LOCK:
        return calls.locks || !is_accessing(calls);
    case OSC_RDMA_ON_LAST_UNLOCK:
        return calls.locks;
    case OSC_RDMA_ON_ALL_LOCKED:
        return calls.locks_all && !calls.has_every_rank;
    case OSC_RDMA_ON_UNLOCK_ALL:
        return calls.locks_all;
    case OSC_RDMA_ON_LAPSE:
        return calls.accessed || calls.started;
    default:
        CHECK_TEXT("an event that this test does not know", "");
        return false;
    }
}

/* A fence that another kind of synchronization follows has begun no epoch. */
static calls_t after(calls_t calls, osc_rdma_epoch_event_t event)
{
    switch (event) {
    case OSC_RDMA_ON_FIRST_ACCESS:
        calls.accessed = true;
        return calls;
    case OSC_RDMA_ON_POST:
        calls.fenced = false;
        calls.posted = true;
        return calls;
    case OSC_RDMA_ON_WAIT:
        calls.posted = false;
        return calls;
    case OSC_RDMA_ON_ALL_LOCKED:
        calls.has_every_rank = true;
        return calls;
    default:
        return (calls_t){.fenced = OSC_RDMA_ON_FENCE == event,
                         .started = OSC_RDMA_ON_START == event,
                         .locks = OSC_RDMA_ON_LOCK == event,
                         .locks_all = OSC_RDMA_ON_LOCK_ALL == event,
                         .posted = calls.posted};
    }
}

static void check_sets(const osc_rdma_epochs_t *epochs, calls_t calls)
{
    CHECK(__builtin_popcount(epochs->access), 1);
    CHECK(epochs->exposed, calls.posted);
    CHECK(osc_rdma_epoch_is(epochs, OSC_RDMA_BETWEEN_EPOCHS), !is_accessing(calls));
    CHECK(osc_rdma_epoch_is(epochs, OSC_RDMA_FENCED | OSC_RDMA_FENCE), calls.fenced);
    CHECK(osc_rdma_epoch_is(epochs, OSC_RDMA_START), calls.started);
    CHECK(osc_rdma_epoch_is(epochs, OSC_RDMA_LOCK_ALL), calls.locks_all);
    CHECK(osc_rdma_epoch_is(epochs, OSC_RDMA_PASSIVE), calls.locks || calls.locks_all);
    CHECK(osc_rdma_epoch_is(epochs, OSC_RDMA_OPEN_TO_ALL), calls.accessed || calls.has_every_rank);
}

static unsigned reached[2]; /* the access states, by whether the window is exposed */

static void explore(osc_rdma_epochs_t epochs, calls_t calls)
{
    static char where[64];
    check_sets(&epochs, calls);
    if (0 != (reached[epochs.exposed] & epochs.access)) {
        return;
    }
    reached[epochs.exposed] |= epochs.access;
    for (osc_rdma_epoch_event_t event = 0; event < OSC_RDMA_EPOCH_EVENTS; event++) {
        osc_rdma_epochs_t next = epochs;
        (void) snprintf(where, sizeof where, "state %#x, exposed %d, event %d", epochs.access,
                        epochs.exposed, event);
        check_flavor = where;
        CHECK(osc_rdma_epoch_allows(&epochs, event), is_legal(calls, event));
        if (is_legal(calls, event)) {
            osc_rdma_epoch_move(&next, event);
            explore(next, after(calls, event));
        }
    }
}

int main(void)
{
    explore((osc_rdma_epochs_t){.access = OSC_RDMA_IDLE}, (calls_t){0});
    CHECK(reached[false], OSC_RDMA_ANY_STATE);
    CHECK(reached[true], OSC_RDMA_ANY_STATE & ~(OSC_RDMA_FENCED | OSC_RDMA_FENCE));
    return 0;
}
