/* What the tests of the simulated NIC's quirks share. See tests/simnic/README.md. */
#ifndef NIC_H
#define NIC_H

#include "../simnic/probe.h"
#include "support.h"

/* Valid from MPI_Init to MPI_Finalize. Ends the job if the simulated NIC is not loaded. */
sim_probe_t *nic_probe(void);

#endif
