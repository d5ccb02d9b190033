#define _GNU_SOURCE
#include "processor.h"

#include <sched.h>

void share_one_processor(MPI_Comm comm)
{
    int processor = sched_getcpu();
    cpu_set_t only;
    MPI_Bcast(&processor, 1, MPI_INT, 0, comm);
    CPU_ZERO(&only);
    CPU_SET(processor, &only);
    CHECK(sched_setaffinity(0, sizeof only, &only), 0);
}
