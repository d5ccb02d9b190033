/* What test programs and the simulated NIC can see of the test accelerator. Each function is
 * found with dlsym(RTLD_DEFAULT, its symbol) after MPI_Init. Needs no Open MPI header. */
#ifndef SIM_DEVICE_H
#define SIM_DEVICE_H

#include <stddef.h>

/* Device memory, on which a CPU load or store faults. It lasts until MPI_Finalize. */
#define SIM_DEVICE_ALLOCATE_SYMBOL "mca_accelerator_sim_allocate"
typedef void *sim_device_allocate_fn(size_t size);

/* A second address of the same bytes that the CPU may use, or NULL if this is host memory. */
#define SIM_DEVICE_BACKING_SYMBOL "mca_accelerator_sim_backing"
typedef void *sim_device_backing_fn(const void *address);

#endif
