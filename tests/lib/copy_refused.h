/* Windows over the user's memory in a process whose kernel refuses cross-process copy, as in many
 * containers. A seccomp filter, installed before MPI_Init, does the refusing. */
#ifndef COPY_REFUSED_H
#define COPY_REFUSED_H

#include "support.h"

void refuse_cross_process_copy(void);

int copy_refused_main(bool refused_here);

#endif
