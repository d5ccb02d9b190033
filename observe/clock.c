/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/clock.h"

#include "compat/collectives.h"
#include "compat/runtime.h"

/* NTP slews a clock by one part in 2000 at most. */
enum { ROUND_TRIPS = 8, DRIFT = 2000 };

static const osc_rdma_clock_t unknown = {INT64_MIN / 2, INT64_MAX / 2, 1};

osc_rdma_clock_t osc_rdma_clock_at(osc_rdma_clock_t clock, uint64_t now)
{
    if (0 == clock.measured) {
        return clock;
    }
    const int64_t drift = llabs((int64_t) (now - clock.measured)) / DRIFT + 1;
    return (osc_rdma_clock_t){clock.least - drift, clock.most + drift, now};
}

void osc_rdma_clock_refine(osc_rdma_clock_t *clock, uint64_t asked, uint64_t reading)
{
    const uint64_t now = osc_rdma_nanoseconds();
    const osc_rdma_clock_t known = osc_rdma_clock_at(*clock, now);
    const osc_rdma_clock_t fresh = osc_rdma_clock_at(
        (osc_rdma_clock_t){(int64_t) (reading - now), (int64_t) (reading - asked), asked}, now);
    *clock = fresh;
    if (known.least <= fresh.most && fresh.least <= known.most) {
        clock->least = known.least > fresh.least ? known.least : fresh.least;
        clock->most = known.most < fresh.most ? known.most : fresh.most;
    }
}

static void answer(int rank, osc_rdma_clock_t own, ompi_communicator_t *comm)
{
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        osc_rdma_receive_from(rank, NULL, 0, comm);
        const uint64_t reading = osc_rdma_nanoseconds();
        osc_rdma_send_to(rank, &reading, sizeof reading, comm);
    }
    own = osc_rdma_clock_at(own, osc_rdma_nanoseconds());
    osc_rdma_send_to(rank, &own, sizeof own, comm);
}

static osc_rdma_clock_t ask(int rank, ompi_communicator_t *comm)
{
    osc_rdma_clock_t clock = unknown;
    osc_rdma_clock_t theirs;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        const uint64_t asked = osc_rdma_nanoseconds();
        uint64_t reading;
        osc_rdma_send_to(rank, NULL, 0, comm);
        osc_rdma_receive_from(rank, &reading, sizeof reading, comm);
        osc_rdma_clock_refine(&clock, asked, reading);
    }
    osc_rdma_receive_from(rank, &theirs, sizeof theirs, comm);
    /* Ranks of a node have one clock, unless their containers' differ. */
    if (osc_rdma_ompi_is_local(comm->c_local_group, rank) && clock.least <= 0 && clock.most >= 0) {
        return theirs;
    }
    return (osc_rdma_clock_t){clock.least + theirs.least, clock.most + theirs.most, clock.measured};
}

/* Down a binomial tree, in which a rank's parent is often on its node. */
osc_rdma_clock_t osc_rdma_clock_measure(ompi_communicator_t *comm)
{
    const int rank = ompi_comm_rank(comm);
    const int lowest_bit = rank & -rank;
    const osc_rdma_clock_t clock = 0 == rank ? (osc_rdma_clock_t){0} : ask(rank - lowest_bit, comm);
    for (int step = 0 == rank ? 1 << 30 : lowest_bit / 2; step > 0; step /= 2) {
        if (step < ompi_comm_size(comm) - rank) {
            answer(rank + step, clock, comm);
        }
    }
    return clock;
}
