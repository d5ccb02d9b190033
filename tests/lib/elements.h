/* MPI's predefined types and operations in plain C, from the standard's section "Predefined
 * Reduction Operations". It is an oracle, so it uses none of the host's reduction kernels. */
#ifndef ELEMENTS_H
#define ELEMENTS_H

#include <mpi.h>

#include "random.h"

enum {
    OP_SUM,
    OP_PROD,
    OP_MAX,
    OP_MIN,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_MAXLOC,
    OP_MINLOC,
    OP_REPLACE, /* all before this one commute with themselves */
    OP_NO_OP,
    OP_COUNT
};

typedef struct {
    MPI_Op handle;
    const char *name;
} op_t;

extern const op_t ops[OP_COUNT];

/* The standard's groups of types, each as the set of operations that it allows. */
enum {
    GROUP_TEXT = 1 << OP_REPLACE | 1 << OP_NO_OP,
    GROUP_COMPLEX = GROUP_TEXT | 1 << OP_SUM | 1 << OP_PROD,
    GROUP_REAL = GROUP_COMPLEX | 1 << OP_MAX | 1 << OP_MIN,
    GROUP_LOGICAL = GROUP_TEXT | 1 << OP_LAND | 1 << OP_LOR | 1 << OP_LXOR,
    GROUP_BYTE = GROUP_TEXT | 1 << OP_BAND | 1 << OP_BOR | 1 << OP_BXOR,
    GROUP_INTEGER = GROUP_REAL | GROUP_BYTE, /* Fortran's, and the multi-language ones */
    GROUP_C_INTEGER = GROUP_INTEGER | GROUP_LOGICAL,
    GROUP_PAIR = GROUP_TEXT | 1 << OP_MAXLOC | 1 << OP_MINLOC,
};

enum { SIGNED, UNSIGNED, REAL };
enum { MAX_ELEMENT_BYTES = 32, MAX_PARTS = 3 };

typedef struct {
    int kind, size, offset;
} scalar_t;

/* A part of size 0 ends the list. Bytes of the extent that are in no part are gaps. */
typedef struct {
    MPI_Datatype type;
    const char *name;
    int group, extent;
    scalar_t parts[MAX_PARTS];
} element_t;

/* The first four are word-sized integers, and the first seven what programs use most. */
extern const element_t elements[];
extern const int element_count;
enum { WORD_ELEMENTS = 4, COMMON_ELEMENTS = 7 };

const element_t *element_of(MPI_Datatype type);

bool element_allows(const element_t *element, int op);

bool element_allows_compare_and_swap(const element_t *element);

/* Sign-extended if the type is signed. */
uint64_t integer_load(scalar_t part, const char *element);

void integer_store(scalar_t part, char *element, uint64_t bits);

/* Stores the one representation of a value: no negative zero, and zeros in x87's padding. */
void real_store(scalar_t part, char *element, long double value);

/* After this, equal values have equal bytes. */
void element_normalise(const element_t *element, char *at);

void element_copy(const element_t *element, char *to, const char *from);

/* target = target op operand */
void element_apply(const element_t *element, int op, char *target, const char *operand);

/* A value to use with `op`. Floating-point values are such that no sum or product rounds, so that
 * the order of operations cannot show. Leaves the element's gaps alone. */
void element_random(const element_t *element, int op, random_t *random, char *at);

#endif
