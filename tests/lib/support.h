/* What the programs here need beyond check.h. */
#ifndef SUPPORT_H
#define SUPPORT_H

#include <stdbool.h>
#include <time.h>

#include "check.h"

enum { SKIPPED = 77 };

#define CHECK_CLASS(call, class) CHECK(class_of(call), class)
#define CHECK_AT_MOST(got, most) check_at_most((got), (most), #got, __FILE__, __LINE__)
#define CHECK_TEXT(got, expected) check_text((got), (expected), #got, __FILE__, __LINE__)

void check_at_most(long double got, long double most, const char *what, const char *file, int line);

void check_text(const char *got, const char *expected, const char *what, const char *file,
                int line);

int class_of(int code);

int world_size(void);

int rank_before_init(void);

/* Whether the job was given this value of an MCA parameter. */
bool mca_is(const char *name, const char *value);

void init_threads(void);

/* For a unit test that needs datatypes or operations: starts MPI with no mpirun and no network. */
void init_alone(void);

/* Collective. Says why and ends MPI. Returns the status with which main() is to end. */
int skip(const char *why);

void *zeroed(size_t bytes);

/* Not MPI_Wtime, so that a rank can keep time while it makes no MPI call. */
double seconds(void);

/* Lets time pass inside MPI, so that this rank keeps serving others. */
void linger(double duration);

void signal_rank(int rank);

void await_rank(int rank);

/* The caller frees it. */
MPI_Group group_of_rank(int rank);

MPI_Datatype committed_vector(int blocks, int length, int stride, MPI_Datatype element);

/* How many of these bytes do not have that value. */
size_t bytes_other_than(int value, const void *bytes, size_t size);

/* The caller frees it. */
MPI_Info info_with(const char *key, const char *value);

typedef struct {
    char text[MPI_MAX_INFO_VAL + 1];
} info_value_t;

/* What MPI_Win_get_info reports for the key, or "(none)". */
info_value_t info_value(MPI_Win win, const char *key);

/* Whether the window's routes, such as "self:direct,node:message", contain this text. */
bool has_route(MPI_Win win, const char *text);

/* Collective. Every rank puts a number into the first int of the next, and checks its own. */
void check_usable(window *w);

/* Collective. The window's memory is still all zero, and the window still works. */
void check_untouched_and_usable(window *w, size_t bytes);

/* Takes a lock now. MPI_Win_lock alone may put that off. */
void acquire(int lock_type, int target, MPI_Win win);

#endif
