/* Tries one erroneous access through every communication call. */
#ifndef MISUSE_H
#define MISUSE_H

#include "support.h"

enum { MISUSE_INTS = 16, FILLER = 0x77 };

/* The target side of an access that carries `ints` of MPI_INT. */
typedef struct {
    int target;
    MPI_Aint at;
    int count;
    MPI_Datatype type;
    int ints;
} access_t;

access_t ints_at(int target, MPI_Aint at, int count);

window window_returning_errors(int flavor, size_t bytes);

#define CHECK_REFUSED(win, access, class) check_refused(win, access, class, __FILE__, __LINE__)

/* Each call returns that class, and none writes to its result buffer. */
void check_refused(MPI_Win win, access_t access, int class, const char *file, int line);

#endif
