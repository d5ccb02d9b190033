/* Measures what one more window costs a rank: its heap, and its share of the node's segments. */
#ifndef WINDOW_MEMORY_H
#define WINDOW_MEMORY_H

#include "support.h"

void check_window_memory(double most_heap, double most_shared);

#endif
