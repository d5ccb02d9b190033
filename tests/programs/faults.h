/* Creating a window while something fails on one rank. Either all ranks get a window that works, on
 * whatever path, or all get an error. */
#ifndef FAULTS_H
#define FAULTS_H

#include "resources.h"

enum { SHARED = FLAVORS, SMALL_BYTES = 4096 };

static inline void faults_init(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

static inline int ranks_where(bool condition)
{
    int count = condition;
    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return count;
}

/* Makes no other MPI call, so that the caller can end the fault before anything else meets it.
 * Only the allocating flavors take `bytes`. */
static inline int try_window(window *w, int flavor, MPI_Aint bytes)
{
    static _Alignas(64) char memory[SMALL_BYTES];
    *w = (window){.comm = MPI_COMM_WORLD, .flavor = flavor, .rank = world_rank(), .base = memory};
    switch (flavor) {
    case ALLOCATE:
        return MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, w->comm, &w->base, &w->win);
    case SHARED:
        return MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, w->comm, &w->base, &w->win);
    case CREATE:
        return MPI_Win_create(memory, SMALL_BYTES, 1, MPI_INFO_NULL, w->comm, &w->win);
    default:
        return MPI_Win_create_dynamic(MPI_INFO_NULL, w->comm, &w->win);
    }
}

/* Collective. Checks that the ranks agree, and uses and frees the window if there is one. */
static inline bool check_outcome(window *w, int status)
{
    const int served = ranks_where(MPI_SUCCESS == status);
    if (0 == served) {
        return false;
    }
    CHECK(served, world_size());
    MPI_Aint mine = 0;
    if (DYNAMIC == w->flavor) {
        MPI_Win_attach(w->win, w->base, SMALL_BYTES);
        MPI_Get_address(w->base, &mine);
    }
    MPI_Allgather(&mine, 1, MPI_AINT, w->at, 1, MPI_AINT, w->comm);
    check_usable(w);
    MPI_Win_free(&w->win);
    return true;
}

/* With the fault over, every flavor is served again. */
static inline void check_recovered(void)
{
    for (int flavor = 0; flavor < FLAVORS; flavor++) {
        window w;
        const int status = try_window(&w, flavor, SMALL_BYTES);
        CHECK(check_outcome(&w, status), true);
    }
}

#endif
