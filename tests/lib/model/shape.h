/* Datatype shapes for the model-based test. A shape places `count` elements in numbered slots, each
 * one element's extent wide. The oracle works from the slots, and MPI from the datatype. */
#ifndef MODEL_SHAPE_H
#define MODEL_SHAPE_H

#include "elements.h"

enum {
    SHAPE_PLAIN,      /* the element's own type */
    SHAPE_CONTIGUOUS, /* several instances of a contiguous type */
    SHAPE_VECTOR,
    SHAPE_BACKWARDS, /* an hvector with a negative stride */
    SHAPE_PADDED,    /* several instances of a resized block */
    SHAPE_SUBARRAY,
    SHAPE_NESTED,  /* an hvector of vectors */
    SHAPE_INDEXED, /* blocks of unequal lengths, out of order */
    SHAPE_STRUCT,  /* the same, as a struct */
    SHAPE_KINDS
};

extern const char *const shape_names[SHAPE_KINDS];

typedef struct {
    int kind, count, extent;
    int length, stride, rows, row_stride; /* of the regular kinds, in slots */
    int *slots, span;                     /* all slots are in [0, span) */
} shape_t;

/* A datatype and its count, whose address is that of slot `first`. */
typedef struct {
    MPI_Datatype type;
    int count, first;
    bool derived;
} typed_t;

void *allocate(size_t size);

/* A random shape that fits in `room` slots, which are at least `count`. */
shape_t shape_random(random_t *random, int extent, int count, int room, bool plain);

typed_t shape_type(const shape_t *shape, const element_t *element);

void typed_free(typed_t *typed);

/* Moves all of the data by `bytes`. */
void typed_shift(typed_t *typed, MPI_Aint bytes);

#endif
