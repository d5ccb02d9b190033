/* ranks: 4 */
/* setups: sim-full sim-uct sim-minimal sim-hosts */
/* The simulated NIC fails registrations on one rank: each one that creation makes, then those of an
 * attach and of a transfer. No handle may leak, which the NIC checks at the end. See faults.h. */
#include "../simnic/probe.h"
#include "faults.h"

enum { EVERY = 1000000, LARGE = MIB };

static sim_probe_t *probe;

static void fail_on(int victim, uint64_t after, uint64_t count)
{
    probe->fail_after = after;
    probe->fail_count = victim == world_rank() ? count : 0;
}

/* The one set-up that allows other paths has two hosts. */
static const char *routes_without_nic(int flavor)
{
    if (!path_is_allowed("message")) {
        return REFUSED;
    }
    return ALLOCATE == flavor ? "self:direct,node:direct,remote:message"
                              : "self:direct,node:copy+mailbox,remote:message";
}

/* Returns whether creation got as far as that registration. */
static bool fail_in_creation(int victim, int flavor, uint64_t after, uint64_t count)
{
    const uint64_t failures = probe->failed_registrations;
    window w;
    fail_on(victim, after, count);
    const int status = try_window(&w, flavor, SMALL_BYTES);
    probe->fail_count = 0;
    const bool met = ranks_where(probe->failed_registrations > failures) > 0;
    check_outcome(&w, status, met ? routes_without_nic(flavor) : usual_routes(flavor));
    return met;
}

static void fail_in_attach(int victim)
{
    static int64_t more;
    window w = window_open(DYNAMIC, SMALL_BYTES, MPI_COMM_WORLD);
    const uint64_t failures = probe->failed_registrations;
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    fail_on(victim, 0, EVERY);
    const int status = MPI_Win_attach(w.win, &more, sizeof more);
    probe->fail_count = 0;
    CHECK(probe->failed_registrations > failures, victim == w.rank);
    CHECK_CLASS(status, victim == w.rank ? MPI_ERR_RMA_ATTACH : MPI_SUCCESS);
    if (victim == w.rank) {
        CHECK(MPI_Win_attach(w.win, &more, sizeof more), MPI_SUCCESS);
    }
    check_usable(&w);
    window_close(&w);
}

/* A transfer whose buffer cannot be registered is staged. */
static void fail_in_transfer(int victim)
{
    static char sent[LARGE], fetched[LARGE];
    window w = window_open(CREATE, LARGE, MPI_COMM_WORLD);
    const int target = (w.rank + 2) % world_size();
    const uint64_t failures = probe->failed_registrations;
    memset(sent, 'a' + w.rank, LARGE);
    memset(fetched, 0, LARGE);
    MPI_Win_set_errhandler(w.win, MPI_ERRORS_RETURN);
    CHECK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, w.win), MPI_SUCCESS);
    fail_on(victim, 0, EVERY);
    CHECK(MPI_Put(sent, LARGE, MPI_CHAR, target, 0, LARGE, MPI_CHAR, w.win), MPI_SUCCESS);
    CHECK(MPI_Win_flush(target, w.win), MPI_SUCCESS);
    CHECK(MPI_Get(fetched, LARGE, MPI_CHAR, target, 0, LARGE, MPI_CHAR, w.win), MPI_SUCCESS);
    CHECK(MPI_Win_flush(target, w.win), MPI_SUCCESS);
    probe->fail_count = 0;
    CHECK(MPI_Win_unlock(target, w.win), MPI_SUCCESS);
    if (!mca_is("btl_sim_profile", "minimal")) { /* whose transfers are all short enough to stage */
        CHECK(probe->failed_registrations > failures, victim == w.rank);
    }
    CHECK(bytes_other_than('a' + w.rank, fetched, LARGE), 0);
    check_usable(&w);
    window_close(&w);
}

int main(void)
{
    faults_init();
    probe = find_symbol(SIM_PROBE_SYMBOL);
    if (NULL == probe) {
        fprintf(stderr, "the simulated NIC is not loaded\n");
        return 1;
    }
    check_recovered();
    for (int victim = 0; victim < world_size(); victim += 3) {
        for (int flavor = 0; flavor < FLAVORS; flavor++) {
            uint64_t after = 0;
            while (fail_in_creation(victim, flavor, after, EVERY)) {
                fail_in_creation(victim, flavor, after++, 1);
            }
            CHECK(after > 0 || CREATE != flavor, true);
        }
        fail_in_attach(victim);
        fail_in_transfer(victim);
    }
    check_recovered();
    MPI_Finalize();
    return 0;
}
