/* Creating a window while something fails on one rank. Either all ranks get a window that works, on
 * the best routes that are left, or, if none are, all get an error. */
#ifndef FAULTS_H
#define FAULTS_H

#include "resources.h"

enum { SHARED = FLAVORS, SMALL_BYTES = 4096 };

#define REFUSED NULL /* in place of routes */

void faults_init(void);

int ranks_where(bool condition);

/* Whether the set-up leaves this path in osc_rdma_paths. */
bool path_is_allowed(const char *path);

/* Goes round the preloaded route check, and makes no other MPI call, so that the caller can end the
 * fault before anything else meets it. Only the allocating flavors take `bytes`. */
int try_window(window *w, int flavor, MPI_Aint bytes);

/* Collective. All ranks have a window with these routes, which is then used and freed; or all were
 * REFUSED. */
void check_outcome(window *w, int status, const char *routes);

/* Collective. With no fault, every flavor but SHARED is served as the route check demands. */
void check_recovered(void);

/* The routes that check_recovered() last saw. */
const char *usual_routes(int flavor);

#endif
