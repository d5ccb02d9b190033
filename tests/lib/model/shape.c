#include "model/shape.h"

#include <stdlib.h>

enum { MAX_BLOCKS = 200 };

const char *const shape_names[SHAPE_KINDS]
    = {"plain",    "contiguous", "vector",  "backwards", "padded",
       "subarray", "nested",     "indexed", "struct"};

void *allocate(size_t size)
{
    void *memory = calloc(1, size + 1);
    if (NULL == memory) {
        abort();
    }
    return memory;
}

static int random_divisor(random_t *random, int number, int most)
{
    int divisor = 1 + random_below(random, number < most ? number : most);
    while (0 != number % divisor) {
        divisor--;
    }
    return divisor;
}

static void place_regularly(shape_t *shape, random_t *random)
{
    const int blocks = random_divisor(random, shape->count, MAX_BLOCKS);
    const bool dense = SHAPE_PLAIN == shape->kind || SHAPE_CONTIGUOUS == shape->kind;
    shape->length = shape->count / blocks;
    shape->stride = shape->length + (dense ? 0 : random_below(random, 4));
    /* Open MPI takes a stride of -1 byte for "the default", and so builds another type: the true
     * lower bound of MPI_Type_create_hvector(3, 1, -1, MPI_BYTE) comes out as 0, not -2. */
    shape->stride += SHAPE_BACKWARDS == shape->kind && 1 == shape->stride * shape->extent;
    shape->rows = SHAPE_NESTED == shape->kind ? random_divisor(random, blocks, blocks) : 1;
    const int per_row = blocks / shape->rows;
    shape->row_stride = per_row * shape->stride + random_below(random, 3);
    for (int i = 0; i < shape->count; i++) {
        int block = i / shape->length;
        block = SHAPE_BACKWARDS == shape->kind ? blocks - 1 - block : block;
        shape->slots[i] = block / per_row * shape->row_stride + block % per_row * shape->stride
                          + i % shape->length;
    }
}

/* Deals blocks from low slots to high, each to the front or the back of the type map. */
static void place_irregularly(shape_t *shape, random_t *random)
{
    const int least = shape->count / MAX_BLOCKS, spread = random_size(random, shape->count);
    const bool ascending = one_in(random, 2);
    int front = 0, back = shape->count, slot = 0;
    while (front < back) {
        int length = least + 1 + random_below(random, spread);
        length = length < back - front ? length : back - front;
        const bool at_front = ascending || one_in(random, 2);
        back -= at_front ? 0 : length;
        for (int i = 0; i < length; i++) {
            shape->slots[(at_front ? front : back) + i] = slot++;
        }
        front += at_front ? length : 0;
        slot += random_below(random, 3);
    }
}

shape_t shape_random(random_t *random, int extent, int count, int room, bool plain)
{
    shape_t shape
        = {.count = count, .extent = extent, .slots = allocate((size_t) count * sizeof(int))};
    do {
        shape.kind = plain || one_in(random, 4) ? SHAPE_PLAIN : random_below(random, SHAPE_KINDS);
        if (shape.kind < SHAPE_INDEXED) {
            place_regularly(&shape, random);
        } else {
            place_irregularly(&shape, random);
        }
        shape.span = 0;
        for (int i = 0; i < count; i++) {
            shape.span = shape.slots[i] < shape.span ? shape.span : shape.slots[i] + 1;
        }
    } while (shape.span > room);
    return shape;
}

/* One block for each run of slots, and an empty one at the end. */
static MPI_Datatype irregular_type(const shape_t *shape, const element_t *element)
{
    const size_t most = (size_t) shape->count + 1;
    int *lengths = allocate(most * sizeof(int)), *starts = allocate(most * sizeof(int));
    MPI_Aint *offsets = allocate(most * sizeof(MPI_Aint));
    MPI_Datatype *types = allocate(most * sizeof(MPI_Datatype)), type;
    int blocks = 0;
    for (int i = 0; i < shape->count; i++) {
        if (0 == i || shape->slots[i] != shape->slots[i - 1] + 1) {
            starts[blocks++] = shape->slots[i];
        }
        lengths[blocks - 1]++;
    }
    blocks++;
    for (int i = 0; i < blocks; i++) {
        offsets[i] = (MPI_Aint) starts[i] * element->extent;
        types[i] = element->type;
    }
    if (SHAPE_INDEXED == shape->kind) {
        MPI_Type_indexed(blocks, lengths, starts, element->type, &type);
    } else {
        MPI_Type_create_struct(blocks - 1, lengths, offsets, types, &type);
    }
    free(lengths);
    free(starts);
    free(offsets);
    free(types);
    return type;
}

static typed_t regular_type(const shape_t *shape, const element_t *element)
{
    const MPI_Aint extent = element->extent;
    const int blocks = shape->count / shape->length, length = shape->length;
    const int sizes[] = {blocks + 1, shape->stride}, subsizes[] = {blocks, length};
    const int starts[] = {1, shape->stride - length};
    typed_t typed = {.count = 1, .derived = true};
    MPI_Datatype inner;
    switch (shape->kind) {
    case SHAPE_CONTIGUOUS:
        MPI_Type_contiguous(length, element->type, &typed.type);
        typed.count = blocks;
        break;
    case SHAPE_VECTOR:
        MPI_Type_vector(blocks, length, shape->stride, element->type, &typed.type);
        break;
    case SHAPE_BACKWARDS:
        MPI_Type_create_hvector(blocks, length, -shape->stride * extent, element->type,
                                &typed.type);
        typed.first = shape->slots[0];
        break;
    case SHAPE_PADDED:
        MPI_Type_contiguous(length, element->type, &inner);
        MPI_Type_create_resized(inner, -extent, shape->stride * extent, &typed.type);
        MPI_Type_free(&inner);
        typed.count = blocks;
        break;
    case SHAPE_SUBARRAY:
        MPI_Type_create_subarray(2, sizes, subsizes, starts, MPI_ORDER_C, element->type,
                                 &typed.type);
        typed.first = -(shape->stride + starts[1]);
        break;
    default:
        MPI_Type_vector(blocks / shape->rows, length, shape->stride, element->type, &inner);
        MPI_Type_create_hvector(shape->rows, 1, shape->row_stride * extent, inner, &typed.type);
        MPI_Type_free(&inner);
    }
    return typed;
}

typed_t shape_type(const shape_t *shape, const element_t *element)
{
    if (SHAPE_PLAIN == shape->kind) {
        return (typed_t){element->type, shape->count, 0, false};
    }
    typed_t typed = {.count = 1, .derived = true};
    if (shape->kind < SHAPE_INDEXED) {
        typed = regular_type(shape, element);
    } else {
        typed.type = irregular_type(shape, element);
    }
    MPI_Type_commit(&typed.type);
    return typed;
}

void typed_free(typed_t *typed)
{
    if (typed->derived) {
        MPI_Type_free(&typed->type);
    }
}

void typed_shift(typed_t *typed, MPI_Aint bytes)
{
    MPI_Datatype shifted;
    MPI_Type_create_hindexed(1, &typed->count, &bytes, typed->type, &shifted);
    MPI_Type_commit(&shifted);
    typed_free(typed);
    *typed = (typed_t){shifted, 1, typed->first, true};
}
