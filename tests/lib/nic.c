#include "nic.h"

#include <dlfcn.h>

sim_probe_t *nic_probe(void)
{
    sim_probe_t *probe = dlsym(RTLD_DEFAULT, SIM_PROBE_SYMBOL);
    if (NULL == probe) {
        fprintf(stderr, "the simulated NIC is not loaded\n");
        abort();
    }
    return probe;
}
