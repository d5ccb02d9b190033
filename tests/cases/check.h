/* Shared by all cases: CHECK, and a zero-filled window of any flavor. It needs no library, so
 * "mpicc case.c" builds a case that includes nothing else, for any MPI. */
#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALLOCATE, CREATE, DYNAMIC, FLAVORS };
enum { MAX_RANKS = 6 };

/* Weak, so that a program and tests/lib share one. */
__attribute__((weak)) const char *check_flavor = "-";

#define CHECK(got, expected) check_equal((got), (expected), #got, __FILE__, __LINE__)

static inline void check_equal(long double got, long double expected, const char *what,
                               const char *file, int line)
{
    if (got == expected)
        return;
    fprintf(stderr, "%s:%d: CHECK failed [%s]: %s: got %.20Lg, expected %.20Lg\n", file, line,
            check_flavor, what, got, expected);
    int started, ended;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started && !ended)
        MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static inline void *check_allocated(void *memory)
{
    if (!memory) {
        fprintf(stderr, "the test itself is out of memory\n");
        abort();
    }
    return memory;
}

/* Setting CASE_FLAVOR to allocate, create or dynamic runs that flavor alone. */
static inline int flavor_wanted(int flavor)
{
    static const char *const names[FLAVORS] = {"allocate", "create", "dynamic"};
    const char *only = getenv("CASE_FLAVOR");
    check_flavor = names[flavor];
    return !only || strcmp(only, check_flavor) == 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define FOR_EACH_FLAVOR(f)            \
    for (int f = 0; f < FLAVORS; f++) \
        if (flavor_wanted(f))
// NOLINTEND(bugprone-macro-parentheses)

static inline int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

/* The displacement unit is one byte, and at[r] is the displacement of rank r's first byte. */
typedef struct {
    MPI_Win win;
    MPI_Comm comm;
    int flavor, rank;
    void *base;
    MPI_Aint at[MAX_RANKS];
} window;

/* Collective. Between these two calls each rank may load and store its own memory. */
static inline void local_begin(window *w)
{
    MPI_Barrier(w->comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->win);
}

static inline void local_end(window *w)
{
    MPI_Win_unlock(w->rank, w->win);
    MPI_Barrier(w->comm);
}

/* Setting CASE_ALLOC_MEM takes it from MPI_Alloc_mem, which serves large blocks in its own way. */
static inline void *memory_new(size_t bytes)
{
    enum { LARGE = 1 << 16 };
    void *memory = NULL;
    if (!getenv("CASE_ALLOC_MEM"))
        return check_allocated(malloc(bytes + !bytes));
    MPI_Alloc_mem((MPI_Aint) (bytes > LARGE ? bytes : LARGE), MPI_INFO_NULL, &memory);
    return memory;
}

static inline void memory_free(void *memory)
{
    if (getenv("CASE_ALLOC_MEM"))
        MPI_Free_mem(memory);
    else
        free(memory);
}

static inline window window_open(int flavor, size_t bytes, MPI_Comm comm)
{
    window w = {.comm = comm, .flavor = flavor};
    MPI_Aint mine = 0;
    MPI_Comm_rank(comm, &w.rank);
    if (flavor == ALLOCATE) {
        MPI_Win_allocate((MPI_Aint) bytes, 1, MPI_INFO_NULL, comm, &w.base, &w.win);
    } else if (flavor == CREATE) {
        w.base = memory_new(bytes);
        MPI_Win_create(w.base, (MPI_Aint) bytes, 1, MPI_INFO_NULL, comm, &w.win);
    } else {
        w.base = memory_new(bytes);
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &w.win);
        MPI_Win_attach(w.win, w.base, (MPI_Aint) bytes);
        MPI_Get_address(w.base, &mine);
    }
    MPI_Allgather(&mine, 1, MPI_AINT, w.at, 1, MPI_AINT, comm);
    local_begin(&w);
    if (bytes > 0)
        memset(w.base, 0, bytes);
    local_end(&w);
    return w;
}

static inline void window_close(window *w)
{
    MPI_Barrier(w->comm);
    if (w->flavor == DYNAMIC)
        MPI_Win_detach(w->win, w->base);
    MPI_Win_free(&w->win);
    if (w->flavor != ALLOCATE)
        memory_free(w->base);
}

#endif
