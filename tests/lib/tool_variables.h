/* Reads a window's MPI_T performance variables. */
#ifndef TOOL_VARIABLES_H
#define TOOL_VARIABLES_H

#include "support.h"

/* Handles last from the one to the other, which must come before their windows are freed. */
void tools_begin(void);
void tools_end(void);

MPI_T_pvar_handle handle_of(const char *name, int class, MPI_Win *win);

unsigned long value_of(MPI_T_pvar_handle handle);

#endif
