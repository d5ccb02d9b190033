/* What a test program can see of the simulated NIC, and do to it. Needs no Open MPI header. */
#ifndef SIM_PROBE_H
#define SIM_PROBE_H

#include <stdint.h>

/* dlsym(RTLD_DEFAULT, SIM_PROBE_SYMBOL) finds this process's sim_probe_t after MPI_Init. */
#define SIM_PROBE_SYMBOL "mca_btl_sim_probe"

typedef struct {
    /* Operations that the NIC accepted. One that it turned away counts in `refusals` alone. */
    uint64_t puts, gets, atomics, fetching_atomics, compare_swaps;
    uint64_t bytes_put, bytes_got;
    uint64_t flushes, refusals;
    uint64_t unsupported; /* those of the refusals that said OPAL_ERR_NOT_SUPPORTED */
    uint64_t registrations, failed_registrations, live_handles;

    /* A test may set these two: let `fail_after` registrations pass, then fail `fail_count`. */
    uint64_t fail_after, fail_count;
} sim_probe_t;

static inline uint64_t sim_probe_operations(const sim_probe_t *probe)
{
    return probe->puts + probe->gets + probe->atomics + probe->fetching_atomics
           + probe->compare_swaps;
}

#endif
