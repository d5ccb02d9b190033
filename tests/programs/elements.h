/* MPI's predefined types and operations in plain C, from the standard's section "Predefined
 * Reduction Operations". It is an oracle, so it uses none of the host's reduction kernels. */
#ifndef ELEMENTS_H
#define ELEMENTS_H

#include <float.h>
#include <mpi.h>
#include <string.h>
#include <wchar.h>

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

#define NAMED(handle) handle, #handle

static const struct {
    MPI_Op handle;
    const char *name;
} ops[OP_COUNT]
    = {{NAMED(MPI_SUM)},     {NAMED(MPI_PROD)}, {NAMED(MPI_MAX)},    {NAMED(MPI_MIN)},
       {NAMED(MPI_LAND)},    {NAMED(MPI_LOR)},  {NAMED(MPI_LXOR)},   {NAMED(MPI_BAND)},
       {NAMED(MPI_BOR)},     {NAMED(MPI_BXOR)}, {NAMED(MPI_MAXLOC)}, {NAMED(MPI_MINLOC)},
       {NAMED(MPI_REPLACE)}, {NAMED(MPI_NO_OP)}};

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

#define SCALAR(handle, group, kind, T)     \
    {                                      \
        handle, #handle, group, sizeof(T), \
        {                                  \
            {                              \
                kind, sizeof(T), 0         \
            }                              \
        }                                  \
    }
#define PAIR_OF(T, U) \
    struct {          \
        T first;      \
        U second;     \
    }
#define TWO(handle, group, kind, T, second_kind, U)                                          \
    {                                                                                        \
        handle, #handle, group, sizeof(PAIR_OF(T, U)),                                       \
        {                                                                                    \
            {kind, sizeof(T), 0}, {second_kind, sizeof(U), offsetof(PAIR_OF(T, U), second)}, \
        }                                                                                    \
    }

static const element_t elements[] = {
    SCALAR(MPI_INT64_T, GROUP_C_INTEGER, SIGNED, int64_t),
    SCALAR(MPI_INT32_T, GROUP_C_INTEGER, SIGNED, int32_t),
    SCALAR(MPI_UINT64_T, GROUP_C_INTEGER, UNSIGNED, uint64_t),
    SCALAR(MPI_UINT32_T, GROUP_C_INTEGER, UNSIGNED, uint32_t),
    SCALAR(MPI_DOUBLE, GROUP_REAL, REAL, double),
    SCALAR(MPI_FLOAT, GROUP_REAL, REAL, float),
    SCALAR(MPI_BYTE, GROUP_BYTE, UNSIGNED, uint8_t),
    SCALAR(MPI_INT8_T, GROUP_C_INTEGER, SIGNED, int8_t),
    SCALAR(MPI_UINT8_T, GROUP_C_INTEGER, UNSIGNED, uint8_t),
    SCALAR(MPI_INT16_T, GROUP_C_INTEGER, SIGNED, int16_t),
    SCALAR(MPI_UINT16_T, GROUP_C_INTEGER, UNSIGNED, uint16_t),
    SCALAR(MPI_SIGNED_CHAR, GROUP_C_INTEGER, SIGNED, signed char),
    SCALAR(MPI_UNSIGNED_CHAR, GROUP_C_INTEGER, UNSIGNED, unsigned char),
    SCALAR(MPI_SHORT, GROUP_C_INTEGER, SIGNED, short),
    SCALAR(MPI_UNSIGNED_SHORT, GROUP_C_INTEGER, UNSIGNED, unsigned short),
    SCALAR(MPI_INT, GROUP_C_INTEGER, SIGNED, int),
    SCALAR(MPI_UNSIGNED, GROUP_C_INTEGER, UNSIGNED, unsigned),
    SCALAR(MPI_LONG, GROUP_C_INTEGER, SIGNED, long),
    SCALAR(MPI_UNSIGNED_LONG, GROUP_C_INTEGER, UNSIGNED, unsigned long),
    SCALAR(MPI_LONG_LONG, GROUP_C_INTEGER, SIGNED, long long),
    SCALAR(MPI_UNSIGNED_LONG_LONG, GROUP_C_INTEGER, UNSIGNED, unsigned long long),
    SCALAR(MPI_AINT, GROUP_INTEGER, SIGNED, MPI_Aint),
    SCALAR(MPI_OFFSET, GROUP_INTEGER, SIGNED, MPI_Offset),
    SCALAR(MPI_COUNT, GROUP_INTEGER, SIGNED, MPI_Count),
    SCALAR(MPI_LONG_DOUBLE, GROUP_REAL, REAL, long double),
    SCALAR(MPI_C_BOOL, GROUP_LOGICAL, UNSIGNED, bool),
    SCALAR(MPI_CXX_BOOL, GROUP_LOGICAL, UNSIGNED, bool),
    SCALAR(MPI_CHAR, GROUP_TEXT, SIGNED, char),
    SCALAR(MPI_WCHAR, GROUP_TEXT, SIGNED, wchar_t),
    TWO(MPI_C_FLOAT_COMPLEX, GROUP_COMPLEX, REAL, float, REAL, float),
    TWO(MPI_C_DOUBLE_COMPLEX, GROUP_COMPLEX, REAL, double, REAL, double),
    TWO(MPI_C_LONG_DOUBLE_COMPLEX, GROUP_COMPLEX, REAL, long double, REAL, long double),
    TWO(MPI_CXX_FLOAT_COMPLEX, GROUP_COMPLEX, REAL, float, REAL, float),
    TWO(MPI_CXX_DOUBLE_COMPLEX, GROUP_COMPLEX, REAL, double, REAL, double),
    TWO(MPI_CXX_LONG_DOUBLE_COMPLEX, GROUP_COMPLEX, REAL, long double, REAL, long double),
    TWO(MPI_2INT, GROUP_PAIR, SIGNED, int, SIGNED, int),
    TWO(MPI_SHORT_INT, GROUP_PAIR, SIGNED, short, SIGNED, int),
    TWO(MPI_LONG_INT, GROUP_PAIR, SIGNED, long, SIGNED, int),
    TWO(MPI_FLOAT_INT, GROUP_PAIR, REAL, float, SIGNED, int),
    TWO(MPI_DOUBLE_INT, GROUP_PAIR, REAL, double, SIGNED, int),
    TWO(MPI_LONG_DOUBLE_INT, GROUP_PAIR, REAL, long double, SIGNED, int),
#if OMPI_HAVE_FORTRAN_INTEGER4 /* only in a host built with Fortran */
    SCALAR(MPI_INTEGER, GROUP_INTEGER, SIGNED, MPI_Fint),
    SCALAR(MPI_INTEGER1, GROUP_INTEGER, SIGNED, int8_t),
    SCALAR(MPI_INTEGER2, GROUP_INTEGER, SIGNED, int16_t),
    SCALAR(MPI_INTEGER4, GROUP_INTEGER, SIGNED, int32_t),
    SCALAR(MPI_INTEGER8, GROUP_INTEGER, SIGNED, int64_t),
    SCALAR(MPI_LOGICAL, GROUP_LOGICAL, SIGNED, MPI_Fint),
    SCALAR(MPI_REAL, GROUP_REAL, REAL, float),
    SCALAR(MPI_REAL4, GROUP_REAL, REAL, float),
    SCALAR(MPI_REAL8, GROUP_REAL, REAL, double),
    SCALAR(MPI_DOUBLE_PRECISION, GROUP_REAL, REAL, double),
    TWO(MPI_COMPLEX, GROUP_COMPLEX, REAL, float, REAL, float),
    TWO(MPI_DOUBLE_COMPLEX, GROUP_COMPLEX, REAL, double, REAL, double),
    TWO(MPI_2INTEGER, GROUP_PAIR, SIGNED, MPI_Fint, SIGNED, MPI_Fint),
    TWO(MPI_2REAL, GROUP_PAIR, REAL, float, REAL, float),
    TWO(MPI_2DOUBLE_PRECISION, GROUP_PAIR, REAL, double, REAL, double),
#endif
};

/* The first four are word-sized integers, and the first seven what programs use most. */
enum {
    WORD_ELEMENTS = 4,
    COMMON_ELEMENTS = 7,
    ELEMENT_COUNT = sizeof elements / sizeof elements[0]
};

static inline bool element_allows(const element_t *element, int op)
{
    return element->group >> op & 1;
}

static inline bool element_allows_compare_and_swap(const element_t *element)
{
    return element_allows(element, OP_BAND) || element_allows(element, OP_LAND);
}

/* Scalars are reached through this, since they may lie at any address. */
typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float single;
    double wide;
    long double extended;
} scalar_value_t;

static inline void scalar_load(scalar_t part, const char *element, scalar_value_t *value)
{
    memset(value, 0, sizeof *value);
    memcpy(value, element + part.offset, (size_t) part.size);
}

/* Sign-extended if the type is signed. */
static inline uint64_t integer_load(scalar_t part, const char *element)
{
    scalar_value_t v;
    scalar_load(part, element, &v);
    const uint64_t bits = 1 == part.size   ? v.u8
                          : 2 == part.size ? v.u16
                          : 4 == part.size ? v.u32
                                           : v.u64;
    const uint64_t top = (uint64_t) 1 << (8 * part.size - 1);
    return SIGNED == part.kind ? (bits ^ top) - top : bits;
}

static inline void integer_store(scalar_t part, char *element, uint64_t bits)
{
    scalar_value_t v = {.u64 = bits};
    if (1 == part.size) {
        v.u8 = (uint8_t) bits;
    } else if (2 == part.size) {
        v.u16 = (uint16_t) bits;
    } else if (4 == part.size) {
        v.u32 = (uint32_t) bits;
    }
    memcpy(element + part.offset, &v, (size_t) part.size);
}

static inline long double real_load(scalar_t part, const char *element)
{
    scalar_value_t v;
    scalar_load(part, element, &v);
    return sizeof(float) == part.size    ? v.single
           : sizeof(double) == part.size ? v.wide
                                         : v.extended;
}

/* Stores the one representation of a value: no negative zero, and zeros in x87's padding. */
static inline void real_store(scalar_t part, char *element, long double value)
{
    scalar_value_t v;
    size_t used = (size_t) part.size;
    value = 0 == value ? 0 : value;
    if (sizeof(float) == part.size) {
        v.single = (float) value;
    } else if (sizeof(double) == part.size) {
        v.wide = (double) value;
    } else {
        v.extended = value;
        used = 64 == LDBL_MANT_DIG ? 10 : used;
    }
    memset(element + part.offset, 0, (size_t) part.size);
    memcpy(element + part.offset, &v, used);
}

/* After this, equal values have equal bytes. */
static inline void element_normalise(const element_t *element, char *at)
{
    for (int i = 0; i < MAX_PARTS; i++) {
        if (REAL == element->parts[i].kind) {
            real_store(element->parts[i], at, real_load(element->parts[i], at));
        }
    }
}

static inline void element_copy(const element_t *element, char *to, const char *from)
{
    for (int i = 0; i < MAX_PARTS; i++) {
        const scalar_t part = element->parts[i];
        memcpy(to + part.offset, from + part.offset, (size_t) part.size);
    }
}

static inline bool scalar_less(scalar_t part, const char *a, const char *b)
{
    if (REAL == part.kind) {
        return real_load(part, a) < real_load(part, b);
    }
    const uint64_t flip = SIGNED == part.kind ? (uint64_t) 1 << 63 : 0;
    return (integer_load(part, a) ^ flip) < (integer_load(part, b) ^ flip);
}

/* Integers wrap around. */
static inline uint64_t integer_result(int op, uint64_t a, uint64_t b)
{
    switch (op) {
    case OP_SUM:
        return a + b;
    case OP_PROD:
        return a * b;
    case OP_LAND:
        return a && b;
    case OP_LOR:
        return a || b;
    case OP_LXOR:
        return !a != !b;
    case OP_BAND:
        return a & b;
    case OP_BOR:
        return a | b;
    default:
        return a ^ b;
    }
}

static inline void arithmetic_apply(const element_t *element, int op, char *target,
                                    const char *operand)
{
    const scalar_t real = element->parts[0], imaginary = element->parts[1];
    const bool is_complex = GROUP_COMPLEX == element->group;
    const long double a = real_load(real, target),
                      b = is_complex ? real_load(imaginary, target) : 0;
    const long double c = real_load(real, operand),
                      d = is_complex ? real_load(imaginary, operand) : 0;
    real_store(real, target, OP_SUM == op ? a + c : a * c - b * d);
    if (is_complex) {
        real_store(imaginary, target, OP_SUM == op ? b + d : a * d + b * c);
    }
}

/* Whether MPI_MAX, MPI_MIN or their forms with a location pick the operand. */
static inline bool operand_wins(const element_t *element, int op, const char *target,
                                const char *operand)
{
    const bool greater = scalar_less(element->parts[0], target, operand);
    const bool less = scalar_less(element->parts[0], operand, target);
    if (greater || less) {
        return OP_MAX == op || OP_MAXLOC == op ? greater : less;
    }
    return GROUP_PAIR == element->group && scalar_less(element->parts[1], operand, target);
}

/* target = target op operand */
static inline void element_apply(const element_t *element, int op, char *target,
                                 const char *operand)
{
    const scalar_t part = element->parts[0];
    const bool selects = OP_MAX == op || OP_MIN == op || OP_MAXLOC == op || OP_MINLOC == op;
    if (OP_REPLACE == op || (selects && operand_wins(element, op, target, operand))) {
        element_copy(element, target, operand);
    } else if (OP_NO_OP == op || selects) {
        return;
    } else if (REAL == part.kind) {
        arithmetic_apply(element, op, target, operand);
    } else {
        integer_store(part, target,
                      integer_result(op, integer_load(part, target), integer_load(part, operand)));
    }
}

/* Favours the values at which a wrong width or signedness shows. */
static inline uint64_t random_integer(random_t *random, int size)
{
    const uint64_t top = (uint64_t) 1 << (8 * size - 1);
    const uint64_t edges[] = {0, 0, 1, 2, UINT64_MAX, top, top - 1, top + 1, top >> 3};
    return one_in(random, 2) ? random_bits(random)
                             : edges[random_below(random, sizeof edges / sizeof edges[0])];
}

/* A value to use with `op`. Floating-point values are such that no sum or product rounds, so that
 * the order of operations cannot show. Leaves the element's gaps alone. */
static inline void element_random(const element_t *element, int op, random_t *random, char *at)
{
    static const long double factors[] = {-1, 2, 0.5L, -2, -0.5L};
    const int axis = GROUP_COMPLEX == element->group ? random_below(random, 2) : 0;
    for (int i = 0; i < MAX_PARTS && element->parts[i].size > 0; i++) {
        const scalar_t part = element->parts[i];
        const bool few_values = GROUP_PAIR == element->group && one_in(random, 2); /* for ties */
        if (REAL == part.kind && OP_PROD == op) {
            real_store(part, at, i == axis ? factors[random_below(random, 5)] : 0);
        } else if (REAL == part.kind) {
            real_store(part, at,
                       few_values ? random_below(random, 2)
                                  : (random_below(random, 257) - 128) / 4.0L);
        } else if (few_values || GROUP_LOGICAL == element->group) {
            integer_store(part, at, (uint64_t) random_below(random, 2));
        } else {
            integer_store(part, at, random_integer(random, part.size));
        }
    }
}

#endif
