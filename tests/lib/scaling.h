/* Checks that time and memory grow in proportion to the work. */
#ifndef SCALING_H
#define SCALING_H

#include "resources.h"

/* Collective. Runs `work` at a tenth of the size and at the whole. */
void check_linear(void (*work)(int size), int size, long long bytes_per_unit);

#endif
