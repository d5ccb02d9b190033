/* The state of the model-based test, and how it reports a failure. model.h has the overview. */
#ifndef MODEL_TYPES_H
#define MODEL_TYPES_H

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "model_shape.h"

enum { MAX_MODEL_RANKS = 64, MAX_THREADS = 8, MAX_CELLS = 12, MAX_REGIONS = 8, GUARD = 64 };
enum { FLAVOR_ALLOCATE, FLAVOR_CREATE, FLAVOR_DYNAMIC, FLAVOR_SHARED, FLAVOR_COUNT };
enum {
    EPOCH_FENCE,
    EPOCH_PSCW,
    EPOCH_LOCK_ALL,
    EPOCH_LOCK,
    EPOCH_LOCK_MANY,
    EPOCH_MIXED,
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

static const char *const flavor_names[] = {"allocate", "create", "dynamic", "shared"};
static const char *const epoch_names[]
    = {"fence", "pscw", "lock_all", "lock", "many locks", "lock and lock_all"};
static const char *const call_names[] = {
    "put", "get", "accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap", "increment"};
static const char *const role_names[]
    = {"idle", "copied", "owned", "read", "reduced", "tickets", "guarded"};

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

    MPI_Comm comm;
    MPI_Win win;
    int rank, size, flavor, guard;
    char *base, *allocation;
    bool no_locks, unordered, same_op, single_intrinsic;
    target_t targets[MAX_MODEL_RANKS];
    uint64_t ticket_balance; /* hashes of tickets seen, less those due; sums to 0 over the ranks */

    int epoch;
    bool locks_all[MAX_MODEL_RANKS], accesses[MAX_MODEL_RANKS][MAX_MODEL_RANKS];
    action_t *actions; /* this rank's */
    int action_count;
} model_t;

static inline bool is_passive(const model_t *model)
{
    return model->epoch >= EPOCH_LOCK_ALL;
}

static inline const char *environment(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return NULL == value ? otherwise : value;
}

__attribute__((noreturn, format(printf, 2, 3))) static inline void fail(const model_t *model,
                                                                        const char *format, ...)
{
    char what[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr,
            "model FAILED: MODEL_SEED=%" PRIu64
            " MODEL_ROUND=%d btl_sim_profile=%s btl_sim_seed=%s\n"
            "  rank %d of %d, %s window%s%s%s, phase %d (%s): %s\n",
            model->seed, model->round, environment("OMPI_MCA_btl_sim_profile", "-"),
            environment("OMPI_MCA_btl_sim_seed", "-"), model->rank, model->size,
            flavor_names[model->flavor], model->single_intrinsic ? ", acc_single_intrinsic" : "",
            model->unordered ? ", unordered" : "", model->same_op ? ", same_op" : "", model->phase,
            epoch_names[model->epoch], what);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

/* The index of the first byte that differs, or -1. */
static inline long first_difference(const char *a, const char *b, size_t size)
{
    if (0 == size || 0 == memcmp(a, b, size)) {
        return -1;
    }
    long index = 0;
    while (a[index] == b[index]) {
        index++;
    }
    return index;
}

static inline char *buffer_element(const action_t *action, const buffer_t *buffer, char *image,
                                   int i)
{
    return image + GUARD + (size_t) buffer->shape.slots[i] * (size_t) action->cell->element->extent;
}

#endif
