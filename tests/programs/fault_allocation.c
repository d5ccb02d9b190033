/* ranks: 4 */
/* setups: node copy message tcp sim-full sim-hosts */
/* expect-output: Cause: .*(cannot allocate|too large|no room for) */
/* One rank asks for more than there is, has no address space for a peer's memory or its own, or has
 * no descriptor left. See faults.h. */
#include <sys/resource.h>
#include <unistd.h>

#include "faults.h"

enum { HEADROOM = 48 * MIB, LARGE = 64 * MIB };

static void impossible_size(int victim, int flavor, MPI_Aint bytes)
{
    window w;
    const int status = try_window(&w, flavor, victim == world_rank() ? bytes : SMALL_BYTES);
    check_outcome(&w, status, REFUSED);
}

/* The victim's limit is lowered while rank 1 asks for `bytes`. If the victim can still have its own
 * memory, an allocated window is reached as a created one is; a shared one has no such way. */
static void under_limit(int victim, int resource, rlim_t limit, int flavor, MPI_Aint bytes)
{
    struct rlimit usual;
    window w;
    CHECK(getrlimit(resource, &usual), 0);
    if (victim == world_rank()) {
        CHECK(setrlimit(resource, &(struct rlimit){limit, usual.rlim_max}), 0);
    }
    const int status = try_window(&w, flavor, 1 == world_rank() ? bytes : SMALL_BYTES);
    CHECK(setrlimit(resource, &usual), 0);
    const bool has_own_memory = RLIMIT_AS != resource || 1 != victim;
    check_outcome(&w, status,
                  SHARED == flavor || !has_own_memory
                      ? REFUSED
                      : usual_routes(ALLOCATE == flavor ? CREATE : flavor));
}

/* The host must not need a descriptor for a new connection while there is none. */
static void connect_all(void)
{
    for (int step = 1; step < world_size(); step++) {
        const int to = (world_rank() + step) % world_size();
        MPI_Sendrecv(NULL, 0, MPI_BYTE, to, 0, NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

static rlim_t lowest_free_descriptor(void)
{
    const int fd = dup(STDERR_FILENO);
    close(fd);
    return (rlim_t) fd;
}

int main(void)
{
    faults_init();
    connect_all();
    check_recovered();
    for (int victim = 0; victim < 2; victim++) {
        for (int flavor = 0; flavor <= SHARED; flavor++) {
            if (ALLOCATE == flavor || SHARED == flavor) {
                impossible_size(victim, flavor, (MPI_Aint) 1 << 60);
                impossible_size(victim, flavor, INTPTR_MAX);
                under_limit(victim, RLIMIT_AS, (rlim_t) status_bytes("VmSize:") + HEADROOM, flavor,
                            LARGE);
            }
            under_limit(victim, RLIMIT_NOFILE, lowest_free_descriptor(), flavor, SMALL_BYTES);
        }
    }
    check_recovered();
    MPI_Finalize();
    return 0;
}
