/* Stands in for a header that ompi/op/op.h includes and Open MPI 4.1 and 5.0 do not install. */
#ifndef OSC_RDMA_COMPAT_FINT_2_INT_H
#define OSC_RDMA_COMPAT_FINT_2_INT_H

#define OMPI_INT_2_FINT(value) ((MPI_Fint) (value))

#endif
