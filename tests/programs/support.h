/* What the programs here need beyond check.h. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdbool.h>
#include <time.h>

#include "check.h"

enum { SKIPPED = 77 };

#define CHECK_CLASS(call, class) CHECK(class_of(call), class)
#define CHECK_AT_MOST(got, most) check_at_most((got), (most), #got, __FILE__, __LINE__)

static inline void check_at_most(long double got, long double most, const char *what,
                                 const char *file, int line)
{
    check_equal(got > most ? got : most, most, what, file, line);
}

static inline int class_of(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static inline int world_size(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

static inline int rank_before_init(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (NULL == rank) {
        fprintf(stderr, "this test needs Open MPI's mpirun\n");
        abort();
    }
    return (int) strtol(rank, NULL, 10);
}

static inline void init_threads(void)
{
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(provided, MPI_THREAD_MULTIPLE);
}

static inline void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (NULL == memory) {
        fprintf(stderr, "no memory for %zu bytes\n", bytes);
        abort();
    }
    return memory;
}

/* Not MPI_Wtime, so that a rank can keep time while it makes no MPI call. */
static inline double seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double) time.tv_sec + 1e-9 * (double) time.tv_nsec;
}

/* Lets time pass inside MPI, so that this rank keeps serving others. */
static inline void linger(double duration)
{
    int flag;
    for (const double end = seconds() + duration; seconds() < end;) {
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    }
}

static inline void signal_rank(int rank)
{
    MPI_Send(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
}

static inline void await_rank(int rank)
{
    MPI_Recv(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* The caller frees it. */
static inline MPI_Group group_of_rank(int rank)
{
    MPI_Group all, one;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

static inline MPI_Datatype committed_vector(int blocks, int length, int stride,
                                            MPI_Datatype element)
{
    MPI_Datatype type;
    MPI_Type_vector(blocks, length, stride, element, &type);
    MPI_Type_commit(&type);
    return type;
}

/* How many of these bytes do not have that value. */
static inline size_t bytes_other_than(int value, const void *bytes, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += ((const unsigned char *) bytes)[i] != (unsigned char) value;
    }
    return count;
}

/* Whether the window's routes, such as "self:direct,node:message", contain this text. */
static inline bool has_route(MPI_Win win, const char *text)
{
    char routes[MPI_MAX_INFO_VAL + 1] = "";
    int found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get(info, "osc_rdma_routes", MPI_MAX_INFO_VAL, routes, &found);
    MPI_Info_free(&info);
    return found && NULL != strstr(routes, text);
}

/* Collective. Every rank puts a number into the first int of the next, and checks its own. */
static inline void check_usable(window *w)
{
    static int serial;
    const int next = (w->rank + 1) % world_size();
    serial++;
    MPI_Barrier(w->comm);
    CHECK(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, w->win), MPI_SUCCESS);
    CHECK(MPI_Put(&serial, 1, MPI_INT, next, w->at[next], 1, MPI_INT, w->win), MPI_SUCCESS);
    CHECK(MPI_Win_unlock(next, w->win), MPI_SUCCESS);
    local_begin(w);
    CHECK(*(int *) w->base, serial);
    *(int *) w->base = 0;
    local_end(w);
}

/* Collective. The window's memory is still all zero, and the window still works. */
static inline void check_untouched_and_usable(window *w, size_t bytes)
{
    local_begin(w);
    CHECK(bytes_other_than(0, w->base, bytes), 0);
    local_end(w);
    check_usable(w);
}

/* Takes a lock now. MPI_Win_lock alone may put that off. */
static inline void acquire(int lock_type, int target, MPI_Win win)
{
    MPI_Win_lock(lock_type, target, 0, win);
    MPI_Win_flush(target, win);
}

#endif
