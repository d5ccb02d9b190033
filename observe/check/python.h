/* SPDX-License-Identifier: BSD-3-Clause */
/* The Python code from which this thread has come, if the process runs CPython 3.9 or later. */
#ifndef OSC_RDMA_OBSERVE_CHECK_PYTHON_H
#define OSC_RDMA_OBSERVE_CHECK_PYTHON_H

#include "compat/base.h"

void osc_rdma_python_init(void);

/* Adds its innermost callers to the text. It takes Python's lock, so the caller holds none. */
void osc_rdma_python_add_callers(char *text, size_t capacity);

#endif
