#include "op_matrix.h"

#include "elements.h"
#include "support.h"

enum { ORIGIN, TARGET };
enum { ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP };
enum { FEW = 7, MANY = 203, SINGLES = 4, MAX_TRIALS = 1024, BYTES = 1 << 18, MAX_REPORTS = 60 };

/* One call. It uses the same `offset` in the window and in each local buffer. */
typedef struct {
    int call, op, count, offset;
} trial_t;

typedef struct {
    const element_t *element;
    random_t random;
    trial_t trials[MAX_TRIALS];
    int trial_count, used, failures;
    bool with_many[GET_ACCUMULATE + 1]; /* by call */
    _Alignas(64) char before[BYTES], after[BYTES], operands[BYTES], compares[BYTES], results[BYTES],
        fetched[BYTES];
} matrix_t;

static void add_trial(matrix_t *m, int call, int op, int count, bool aligned)
{
    const element_t *element = m->element;
    const int offset = (m->used / element->extent + 1) * element->extent
                       + (aligned ? 0 : 1 + 2 * random_below(&m->random, 4));
    m->used = offset + count * element->extent;
    CHECK_AT_MOST(m->used + MAX_ELEMENT_BYTES, BYTES);
    CHECK_AT_MOST(m->trial_count + 1, MAX_TRIALS);
    m->trials[m->trial_count++] = (trial_t){call, op, count, offset};

    for (int at = offset; at < m->used; at += element->extent) {
        element_random(element, OP_REPLACE, &m->random, m->before + at);
        element_random(element, op, &m->random, m->operands + at);
        element_copy(element, m->after + at, m->before + at);
        if (ACCUMULATE != call) {
            element_copy(element, m->fetched + at, m->before + at);
        }
        if (COMPARE_AND_SWAP == call) {
            /* A comparison that is to fail does so in one byte only. */
            element_copy(element, m->compares + at, m->before + at);
            const int byte
                = GROUP_LOGICAL == element->group ? 0 : random_below(&m->random, element->extent);
            m->compares[at + byte] ^= OP_NO_OP == op;
        }
        element_apply(element, op, m->after + at, m->operands + at);
    }
}

static void add_trials(matrix_t *m, int op, bool aligned)
{
    const bool may_swap = op >= OP_REPLACE && element_allows_compare_and_swap(m->element);
    for (int call = OP_NO_OP == op ? GET_ACCUMULATE : ACCUMULATE; call <= GET_ACCUMULATE; call++) {
        add_trial(m, call, op, 1, aligned);
        add_trial(m, call, op, FEW, aligned);
        if (m->with_many[call]) {
            add_trial(m, call, op, MANY, aligned);
        }
    }
    for (int i = 0; i < (aligned ? SINGLES : 1); i++) {
        add_trial(m, FETCH_AND_OP, op, 1, aligned);
        if (may_swap) {
            add_trial(m, COMPARE_AND_SWAP, op, 1, aligned);
        }
    }
}

/* Gaps get a different filler in each buffer, so that a copied gap shows. */
static void plan_element(matrix_t *m, int index, int flavor)
{
    m->element = &elements[index];
    m->random = random_from((uint64_t) index, (uint64_t) flavor);
    m->trial_count = m->used = 0;
    memset(m->before, 0x11, BYTES);
    memset(m->after, 0x11, BYTES);
    memset(m->operands, 0x22, BYTES);
    memset(m->results, 0x33, BYTES);
    memset(m->fetched, 0x33, BYTES);
    for (int op = 0; op < OP_COUNT; op++) {
        if (element_allows(m->element, op)) {
            add_trials(m, op, true);
            add_trials(m, op, false);
        }
    }
}

static void issue(matrix_t *m, const trial_t *trial, const window *w)
{
    MPI_Datatype type = m->element->type;
    MPI_Op op = ops[trial->op].handle;
    const MPI_Aint at = w->at[TARGET] + trial->offset;
    const int count = trial->count;
    char *operand = m->operands + trial->offset, *result = m->results + trial->offset;
    if (ACCUMULATE == trial->call) {
        MPI_Accumulate(operand, count, type, TARGET, at, count, type, op, w->win);
    } else if (GET_ACCUMULATE == trial->call) {
        MPI_Get_accumulate(operand, count, type, result, count, type, TARGET, at, count, type, op,
                           w->win);
    } else if (FETCH_AND_OP == trial->call) {
        MPI_Fetch_and_op(operand, result, type, TARGET, at, op, w->win);
    } else {
        MPI_Compare_and_swap(operand, m->compares + trial->offset, result, type, TARGET, at,
                             w->win);
    }
}

/* Compares each trial's elements, and the gap that follows them. */
static void compare(matrix_t *m, char *got, const char *due, const char *what)
{
    static const char *const calls[]
        = {"accumulate", "get_accumulate", "fetch_and_op", "compare_and_swap"};
    const int extent = m->element->extent;
    CHECK(0 == memcmp(got, due, (size_t) m->trials[0].offset), true);
    for (int i = 0; i < m->trial_count; i++) {
        const trial_t *trial = &m->trials[i];
        const int end = i + 1 < m->trial_count ? trial[1].offset : m->used + MAX_ELEMENT_BYTES;
        for (int k = 0; (due == m->after || ACCUMULATE != trial->call) && k < trial->count; k++) {
            element_normalise(m->element, got + trial->offset + (ptrdiff_t) k * extent);
        }
        int byte = trial->offset;
        while (byte < end && got[byte] == due[byte]) {
            byte++;
        }
        if (byte < end && m->failures++ < MAX_REPORTS) {
            fprintf(stderr, "[%s] %s, %s on %d %s%s: byte %d of the %s is %#x, not %#x\n",
                    check_flavor, calls[trial->call], ops[trial->op].name, trial->count,
                    m->element->name, trial->offset % extent ? " (unaligned)" : "",
                    byte - trial->offset, what, (unsigned char) got[byte],
                    (unsigned char) due[byte]);
        }
    }
}

static void run_element(matrix_t *m, const window *w)
{
    if (TARGET == w->rank) {
        memcpy(w->base, m->before, BYTES);
    }
    MPI_Win_fence(MPI_MODE_NOPRECEDE, w->win);
    for (int i = 0; ORIGIN == w->rank && i < m->trial_count; i++) {
        issue(m, &m->trials[i], w);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, w->win);
    if (TARGET == w->rank) {
        compare(m, w->base, m->after, "target");
    } else {
        compare(m, m->results, m->fetched, "result");
    }
}

int op_matrix_main(void)
{
    static matrix_t matrix;
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, BYTES, MPI_COMM_WORLD);
        /* Long arrays take most of the time, so flavors that reach them alike share them out. Once
         * its region is found a dynamic window is a created one, and through a NIC all are. */
        const bool by_nic = has_route(w.win, "rdma");
        matrix.with_many[ACCUMULATE] = ALLOCATE == f || (CREATE == f && !by_nic);
        matrix.with_many[GET_ACCUMULATE] = CREATE == f || (ALLOCATE == f && !by_nic);
        for (int i = 0; i < element_count; i++) {
            plan_element(&matrix, i, f);
            run_element(&matrix, &w);
        }
        window_close(&w);
    }
    CHECK(matrix.failures, 0);
    MPI_Finalize();
    return 0;
}
