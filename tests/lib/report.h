/* The job of the tests of osc_rdma_report. */
#ifndef REPORT_H
#define REPORT_H

#include "support.h"

/* Each rank does one put of 16 bytes, and a sum and a product of one word. Rank 0 first computes.
 */
void work_on(int flavor, const char *name, double computing_seconds);

#endif
