#include "contention.h"

#include "elements.h"
#include "support.h"

/* COUNT is above the default of osc_rdma_network_max_amo. */
enum { COUNT = 40, ROUNDS = 12, BYTES = (COUNT + 1) * MAX_ELEMENT_BYTES };

typedef struct {
    window *w;
    const element_t *element;
    int target, offset;
    MPI_Aint at;
} array_t;

/* Sets every part of `count` elements to the same small number. */
static void fill(const element_t *element, char *bytes, int count, int value)
{
    for (char *at = bytes; count-- > 0; at += element->extent) {
        for (int i = 0; i < MAX_PARTS && element->parts[i].size > 0; i++) {
            if (REAL == element->parts[i].kind) {
                real_store(element->parts[i], at, value);
            } else {
                integer_store(element->parts[i], at, (uint64_t) value);
            }
        }
    }
}

static void add_by_compare_and_swap(const array_t *array, const char *one)
{
    const element_t *element = array->element;
    char guess[MAX_ELEMENT_BYTES], sum[MAX_ELEMENT_BYTES], seen[MAX_ELEMENT_BYTES] = {0};
    do {
        element_copy(element, guess, seen);
        element_copy(element, sum, seen);
        element_apply(element, OP_SUM, sum, one);
        MPI_Compare_and_swap(sum, guess, seen, element->type, array->target, array->at,
                             array->w->win);
        MPI_Win_flush(array->target, array->w->win);
    } while (0 != memcmp(seen, guess, (size_t) element->extent));
}

/* Adds 1 to every element, in one of four ways. */
static void add_one(const array_t *array, int way)
{
    MPI_Datatype type = array->element->type, alternate = committed_vector(COUNT / 2, 1, 2, type);
    MPI_Win win = array->w->win;
    const MPI_Aint at = array->at, second = at + array->element->extent;
    const int target = array->target;
    _Alignas(16) char ones[BYTES], old[BYTES];
    fill(array->element, ones, COUNT, 1);
    if (0 == way) {
        MPI_Get_accumulate(ones, COUNT, type, old, COUNT, type, target, at, COUNT, type, MPI_SUM,
                           win);
    } else if (1 == way) {
        MPI_Accumulate(ones, COUNT / 2, type, target, at, 1, alternate, MPI_SUM, win);
        MPI_Accumulate(ones, COUNT / 2, type, target, second, 1, alternate, MPI_SUM, win);
    } else {
        if (2 == way && element_allows_compare_and_swap(array->element)) {
            add_by_compare_and_swap(array, ones);
        } else {
            MPI_Fetch_and_op(ones, old, type, target, at, MPI_SUM, win);
        }
        MPI_Accumulate(ones, COUNT - 1, type, target, second, COUNT - 1, type, MPI_SUM, win);
    }
    MPI_Win_flush(target, win);
    MPI_Type_free(&alternate);
}

static void check_sums(const array_t *array)
{
    window *w = array->w;
    const element_t *element = array->element;
    char due[BYTES] = {0};
    MPI_Win_lock_all(0, w->win);
    for (int round = 0; round < ROUNDS; round++) {
        add_one(array, (round + w->rank) % 4);
    }
    MPI_Win_unlock_all(w->win);

    local_begin(w);
    if (w->rank == array->target) {
        fill(element, due + array->offset, COUNT, ROUNDS * world_size());
        for (int i = 0; i < COUNT; i++) {
            element_normalise(element,
                              (char *) w->base + array->offset + (ptrdiff_t) i * element->extent);
        }
    }
    if (0 != memcmp(w->base, due, BYTES)) {
        fprintf(stderr, "[%s] lost an update of %s at byte %d\n", check_flavor, element->name,
                array->offset);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    memset(w->base, 0, BYTES);
    local_end(w);
}

/* Writers store 0 or -1 in all parts of an element, so a mixture is a torn one. */
static void check_not_torn(const array_t *array)
{
    window *w = array->w;
    const element_t *element = array->element;
    const size_t extent = (size_t) element->extent;
    _Alignas(16) char values[2][BYTES] = {{0}}, seen[BYTES];
    fill(element, values[1], COUNT, -1);
    MPI_Win_lock_all(0, w->win);
    for (int round = w->rank; round < w->rank + ROUNDS / 2; round++) {
        const int count = round % 3 ? COUNT : 1;
        MPI_Get_accumulate(values[round / 2 % 2], count, element->type, seen, count, element->type,
                           array->target, array->at, count, element->type,
                           round % 2 ? MPI_NO_OP : MPI_REPLACE, w->win);
        MPI_Win_flush(array->target, w->win);
        for (char *at = seen; at < seen + (size_t) count * extent; at += extent) {
            element_normalise(element, at);
            CHECK(0 == memcmp(at, values[0], extent) || 0 == memcmp(at, values[1], extent), true);
        }
    }
    MPI_Win_unlock_all(w->win);
    local_begin(w);
    memset(w->base, 0, BYTES);
    local_end(w);
}

int contention_main(void)
{
    const struct {
        MPI_Datatype type;
        int offset;
    } cases[] = {{MPI_INT64_T, 0},         {MPI_UINT32_T, 4},    {MPI_INT16_T, 2},
                 {MPI_UINT8_T, 1},         {MPI_DOUBLE, 8},      {MPI_FLOAT, 0},
                 {MPI_INT64_T, 4},         {MPI_INT32_T, 1},     {MPI_C_FLOAT_COMPLEX, 0},
                 {MPI_C_FLOAT_COMPLEX, 4}, {MPI_LONG_DOUBLE, 0}, {MPI_C_DOUBLE_COMPLEX, 0}};
    MPI_Init(NULL, NULL);
    FOR_EACH_FLAVOR (f) {
        window w = window_open(f, BYTES, MPI_COMM_WORLD);
        for (int i = 0; i < (int) (sizeof cases / sizeof cases[0]); i++) {
            const int target = (i + f) % world_size();
            const array_t array = {&w, element_of(cases[i].type), target, cases[i].offset,
                                   w.at[target] + cases[i].offset};
            check_sums(&array);
            check_not_torn(&array);
        }
        window_close(&w);
    }
    MPI_Finalize();
    return 0;
}
