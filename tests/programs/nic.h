/* What the tests of the simulated NIC's quirks share. See tests/simnic/README.md. */
#ifndef NIC_H
#define NIC_H

#include <dlfcn.h>

#include "../simnic/probe.h"
#include "support.h"

/* Valid from MPI_Init to MPI_Finalize. */
static inline sim_probe_t *nic_probe(void)
{
    sim_probe_t *probe = dlsym(RTLD_DEFAULT, SIM_PROBE_SYMBOL);
    if (NULL == probe) {
        fprintf(stderr, "the simulated NIC is not loaded\n");
        abort();
    }
    return probe;
}

/* Collective. The sum of a counter over all ranks. */
static inline uint64_t total_of(uint64_t counter)
{
    MPI_Allreduce(MPI_IN_PLACE, &counter, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return counter;
}

#endif
