/* Scenes for the race checker. Each has a window of its own name, by which its finding is known. */
#ifndef RACES_H
#define RACES_H

#include "support.h"

enum { SCENE_INTS = 64, TARGET = 1 };

/* Collective. Its flavor goes round with each call. */
window scene_open(const char *name);

/* The displacement of one of the target's ints. */
MPI_Aint int_at(const window *w, int index);

/* Collective. Rank 1 exposes its window to the two ranks beside it, which access it. */
void pscw_begin(const window *w);
void pscw_end(const window *w);

#define PUT(w, buffer, index) \
    MPI_Put(buffer, 1, MPI_INT, TARGET, int_at(w, index), 1, MPI_INT, (w)->win)
#define GET(w, buffer, index) \
    MPI_Get(buffer, 1, MPI_INT, TARGET, int_at(w, index), 1, MPI_INT, (w)->win)
#define ACCUMULATE(w, buffer, type, at, op) \
    MPI_Accumulate(buffer, 1, type, TARGET, at, 1, type, op, (w)->win)

#endif
