/* The state of the model-based test, and how it reports a failure. model.h has the overview. */
#ifndef MODEL_STATE_H
#define MODEL_STATE_H

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/shape.h"

enum { MAX_MODEL_RANKS = 64, MAX_THREADS = 8, MAX_CELLS = 12, MAX_REGIONS = 8, GUARD = 64 };
enum { FLAVOR_ALLOCATE, FLAVOR_CREATE, FLAVOR_DYNAMIC, FLAVOR_SHARED, FLAVOR_COUNT };
enum {
    EPOCH_FENCE,
    EPOCH_PSCW,
    EPOCH_LOCK_ALL,
    EPOCH_LOCK,
    EPOCH_LOCK_MANY,
    EPOCH_MIXED,
    EPOCH_MIXED_MANY,
    EPOCH_KINDS
};
enum {
    CALL_PUT,
    CALL_GET,
    CALL_ACCUMULATE,
    CALL_GET_ACCUMULATE,
    CALL_FETCH_AND_OP,
    CALL_COMPARE_AND_SWAP,
    CALL_INCREMENT /* get, flush, add, put, under an exclusive lock */
};
enum {
    THEN_NOTHING,
    THEN_FLUSH,
    THEN_FLUSH_ALL,
    THEN_FLUSH_LOCAL,
    THEN_FLUSH_LOCAL_ALL,
    THEN_WAIT,
    THEN_TEST
};

/* What may be done to a cell in one phase. Each role has one legal outcome. */
enum {
    ROLE_IDLE,    /* nothing */
    ROLE_COPIED,  /* one thread puts and gets */
    ROLE_OWNED,   /* one thread does anything, and relies on the order of its accumulates */
    ROLE_READ,    /* everyone reads */
    ROLE_REDUCED, /* everyone accumulates with one commutative operation */
    ROLE_TICKETS, /* everyone fetches and adds 1; no two may see the same value */
    ROLE_GUARDED, /* everyone increments, not atomically, under an exclusive lock */
    ROLE_COUNT
};
enum { ACCESS_NONE, ACCESS_GET, ACCESS_PUT, ACCESS_ATOMIC };

extern const char *const call_names[], *const role_names[];

typedef struct {
    int role, start, slots; /* `slots` elements from byte `start` */
    const element_t *element;
    int op;
    int origin, thread; /* the owner, for the roles that have one */
    int unflushed;      /* the kind of the owner's accesses since its last flush */
    int updates;
} cell_t;

/* One rank's window memory, as every rank knows it. */
typedef struct {
    int size, unit;
    MPI_Aint address; /* dynamic windows only */
    char *expected;
    int region_count, region_start[MAX_REGIONS], region_end[MAX_REGIONS];
    int cell_count;
    cell_t cells[MAX_CELLS];
    bool updated;
} target_t;

/* A local buffer: its shape lies between two guards, and `expected` is its image at completion. */
typedef struct {
    shape_t shape;
    size_t size;
    char *allocation, *bytes, *expected;
} buffer_t;

typedef struct {
    int call, op, target, thread, then;
    const cell_t *cell;
    int start; /* the byte in the target of slot 0 */
    shape_t shape;
    int sent; /* elements that travel; the receiving side may name more */
    bool flush_first, with_request, result_known, checked;
    char compare[MAX_ELEMENT_BYTES];
    buffer_t origin, result;
    random_t random; /* for choices that only the origin makes */
    MPI_Request request;
} action_t;

typedef struct {
    uint64_t seed;
    int round, phase, threads;
    random_t random; /* in step on all ranks of the window */
    element_t record;
    bool only_runs;
    bool wants_race, has_race; /* see race.h */

    MPI_Comm comm;
    MPI_Info info;
    MPI_Win win;
    int rank, size, flavor, guard;
    char *base, *allocation;
    bool no_locks, unordered, same_op, single_intrinsic;
    target_t targets[MAX_MODEL_RANKS];
    uint64_t ticket_balance; /* hashes of tickets seen, less those due; sums to 0 over the ranks */

    int epoch;
    bool churns, ends_window;
    bool locks_all[MAX_MODEL_RANKS], accesses[MAX_MODEL_RANKS][MAX_MODEL_RANKS];
    action_t *actions; /* this rank's */
    int action_count;
} model_t;

bool is_passive(const model_t *model);

/* Whether some ranks lock all targets while others lock single ones. */
bool is_mixed(const model_t *model);

const char *environment(const char *name, const char *otherwise);

/* Says how to repeat the round, and ends the job. */
__attribute__((noreturn, format(printf, 2, 3))) void fail(const model_t *model, const char *format,
                                                          ...);

/* The index of the first byte that differs, or -1. */
long first_difference(const char *a, const char *b, size_t size);

char *buffer_element(const action_t *action, const buffer_t *buffer, char *image, int i);

#endif
