/* Makes ranks and threads take turns, so that a test can choose when each of them runs. */
#ifndef PROCESSOR_H
#define PROCESSOR_H

#include "support.h"

/* Collective. Binds the calling threads, and those that they start, to rank 0's processor. */
void share_one_processor(MPI_Comm comm);

#endif
