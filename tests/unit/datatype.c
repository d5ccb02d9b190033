/* The datatype cursor, and copying and reducing along it, over random shapes of every element. The
 * oracle is the model test's, which knows each shape's slots and nothing of Open MPI's types. */
#include "datatype/reduce.h"

#include "model/shape.h"
#include "support.h"

enum { TRIALS = 40, MOST_ELEMENTS = 3000 };

/* Random elements in the slots of a shape, with random bytes between them. */
typedef struct {
    const element_t *element;
    shape_t shape;
    typed_t typed;
    char *bytes, *expected;
    size_t size, data_bytes;
    osc_rdma_buffer_t buffer;
    osc_rdma_cursor_t cursor;
} array_t;

static random_t stream;

static char *element_in(const array_t *array, char *image, int i)
{
    return image + (ptrdiff_t) array->shape.slots[i] * array->element->extent;
}

static size_t size_without_gaps(const element_t *element)
{
    size_t size = 0;
    for (int part = 0; part < MAX_PARTS; part++) {
        size += (size_t) element->parts[part].size;
    }
    return size;
}

static array_t array_make(const element_t *element, int op, int count)
{
    array_t array = {.element = element, .data_bytes = (size_t) count * size_without_gaps(element)};
    array.shape = shape_random(&stream, element->extent, count, 4 * count + 8, false);
    array.typed = shape_type(&array.shape, element);
    array.size = (size_t) (array.shape.span + 1) * (size_t) element->extent;
    array.bytes = zeroed(array.size);
    random_fill(&stream, array.bytes, array.size);
    for (int i = 0; i < count; i++) {
        element_random(element, op, &stream, element_in(&array, array.bytes, i));
    }
    array.expected = memcpy(zeroed(array.size), array.bytes, array.size);

    const char *address = array.bytes + (ptrdiff_t) array.typed.first * element->extent;
    array.buffer
        = osc_rdma_buffer((uintptr_t) address, (size_t) array.typed.count, array.typed.type);
    osc_rdma_cursor_over(&array.cursor, &array.buffer, 0, array.data_bytes);
    return array;
}

/* The array holds what is expected, between its elements too, and its cursor is at the end. */
static void array_finish(array_t *array)
{
    for (int i = 0; i < array->shape.count; i++) {
        element_normalise(array->element, element_in(array, array->bytes, i));
    }
    CHECK(0 == memcmp(array->bytes, array->expected, array->size), true);
    CHECK(array->cursor.left, 0);
    typed_free(&array->typed);
    free(array->shape.slots);
    free(array->bytes);
    free(array->expected);
}

/* The offset in the array of each byte of its data, in type-map order. The caller frees them. */
static size_t *offsets_of(const array_t *array)
{
    size_t *offsets = zeroed(array->data_bytes * sizeof(size_t)), *next = offsets;
    for (int i = 0; i < array->shape.count; i++) {
        const size_t start = (size_t) (element_in(array, array->bytes, i) - array->bytes);
        for (int part = 0; part < MAX_PARTS; part++) {
            for (int byte = 0; byte < array->element->parts[part].size; byte++) {
                *next++ = start + (size_t) (array->element->parts[part].offset + byte);
            }
        }
    }
    return offsets;
}

/* Work is cut into pieces at random multiples of `unit`, as a fragment or a chunk would cut it. */
static size_t next_piece(size_t left, size_t unit)
{
    return unit * (size_t) random_size(&stream, (int) (left / unit));
}

static void check_walk(const element_t *element, int count)
{
    array_t array = array_make(element, OP_REPLACE, count);
    size_t *offsets = offsets_of(&array), lowest = SIZE_MAX, highest = 0;
    for (size_t done = 0; done < array.data_bytes;) {
        const size_t most = next_piece(array.data_bytes - done, 1);
        if (one_in(&stream, 4)) {
            osc_rdma_cursor_skip(&array.cursor, most);
            done += most;
            continue;
        }
        const osc_rdma_run_t run = osc_rdma_cursor_take(&array.cursor, most);
        CHECK(run.length * run.count > 0, true);
        CHECK_AT_MOST(run.length * run.count, most);
        for (size_t i = 0; i < run.length * run.count; i++) {
            const uint64_t block = run.address + i / run.length * (uint64_t) run.stride;
            CHECK(block + i % run.length - (uintptr_t) array.bytes, offsets[done++]);
        }
    }
    for (size_t i = 0; i < array.data_bytes; i++) {
        lowest = osc_rdma_min(lowest, offsets[i]);
        highest = osc_rdma_max(highest, offsets[i]);
    }
    int64_t low, high;
    CHECK(osc_rdma_buffer_bounds(&array.buffer, array.data_bytes, &low, &high), true);
    CHECK(array.buffer.address + (uint64_t) low - (uintptr_t) array.bytes, lowest);
    CHECK(array.buffer.address + (uint64_t) high - (uintptr_t) array.bytes, highest + 1);
    free(offsets);
    array_finish(&array);
}

static void check_pack_and_unpack(const element_t *element, int count)
{
    array_t from = array_make(element, OP_REPLACE, count);
    array_t to = array_make(element, OP_REPLACE, count);
    size_t *sources = offsets_of(&from), *targets = offsets_of(&to);
    char *packed = zeroed(from.data_bytes);
    for (size_t done = 0, piece; done < from.data_bytes; done += piece) {
        piece = next_piece(from.data_bytes - done, 1);
        osc_rdma_pack(packed + done, &from.cursor, piece);
    }
    for (size_t done = 0, piece; done < to.data_bytes; done += piece) {
        piece = next_piece(to.data_bytes - done, 1);
        osc_rdma_unpack(&to.cursor, packed + done, piece);
    }
    for (size_t i = 0; i < from.data_bytes; i++) {
        CHECK(packed[i], from.bytes[sources[i]]);
        to.expected[targets[i]] = from.bytes[sources[i]];
    }
    free(packed);
    free(sources);
    free(targets);
    array_finish(&from);
    array_finish(&to);
}

/* MPI_REPLACE is a copy between two layouts. */
static void check_reduce(const element_t *element, int op, int count)
{
    const osc_rdma_reduction_t reduction
        = {osc_rdma_element_of(element->type), (osc_rdma_op_t) MPI_Op_c2f(ops[op].handle)};
    CHECK(osc_rdma_element_allows(reduction.element, reduction.op), true);
    array_t origin = array_make(element, op, count);
    array_t target = array_make(element, OP_REPLACE, count);
    for (size_t done = 0, piece; done < target.data_bytes; done += piece) {
        piece = next_piece(target.data_bytes - done, size_without_gaps(element));
        osc_rdma_reduce(reduction, &target.cursor, &origin.cursor, piece);
    }
    for (int i = 0; i < count; i++) {
        element_apply(element, op, element_in(&target, target.expected, i),
                      element_in(&origin, origin.bytes, i));
    }
    array_finish(&origin);
    array_finish(&target);
}

int main(void)
{
    init_alone();
    osc_rdma_elements_init();
    stream = random_from(1, 0);
    for (int trial = 0; trial < TRIALS * element_count; trial++) {
        const element_t *element = &elements[trial % element_count];
        const int count = random_size(&stream, MOST_ELEMENTS);
        check_flavor = element->name;
        check_walk(element, count);
        check_pack_and_unpack(element, count);
        for (int op = 0; op <= OP_REPLACE; op++) {
            if (element_allows(element, op)) {
                check_reduce(element, op, count);
            }
        }
    }
    MPI_Finalize();
    return 0;
}
