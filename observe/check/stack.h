/* SPDX-License-Identifier: BSD-3-Clause */
/* This thread's innermost return addresses, as backtrace(3) gives them, but cheap enough for every
 * call of a program. */
#ifndef OSC_RDMA_OBSERVE_CHECK_STACK_H
#define OSC_RDMA_OBSERVE_CHECK_STACK_H

#include "compat/base.h"

/* Our own frames and the library's come first, and are some eight at most. */
enum { OSC_RDMA_STACK_DEPTH = 12 };

typedef struct {
    int depth;
    void *returns[OSC_RDMA_STACK_DEPTH];
} osc_rdma_stack_t;

/* The first address is in the caller. */
void osc_rdma_stack_here(osc_rdma_stack_t *stack);

#endif
