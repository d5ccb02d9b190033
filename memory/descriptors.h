/* SPDX-License-Identifier: BSD-3-Clause */
/* In a program that has closed its output, the next descriptor to be opened would get its prints.
 */
#ifndef OSC_RDMA_MEMORY_DESCRIPTORS_H
#define OSC_RDMA_MEMORY_DESCRIPTORS_H

#include "compat/base.h"

/* Moves one of ours out of the way. Like open(), it may give -1 and set errno. */
int osc_rdma_above_standard_descriptors(int descriptor);

/* A network library opens its sockets whenever it likes. So this fills the places for good, with
 * descriptors that fail as closed ones do. */
void osc_rdma_plug_standard_descriptors(void);

#endif
