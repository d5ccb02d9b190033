/* Loads, stores, combines and invents the values of elements. */
#include "elements.h"

#include <float.h>
#include <string.h>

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

static void scalar_load(scalar_t part, const char *element, scalar_value_t *value)
{
    memset(value, 0, sizeof *value);
    memcpy(value, element + part.offset, (size_t) part.size);
}

uint64_t integer_load(scalar_t part, const char *element)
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

void integer_store(scalar_t part, char *element, uint64_t bits)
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

static long double real_load(scalar_t part, const char *element)
{
    scalar_value_t v;
    scalar_load(part, element, &v);
    return sizeof(float) == part.size    ? v.single
           : sizeof(double) == part.size ? v.wide
                                         : v.extended;
}

void real_store(scalar_t part, char *element, long double value)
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

void element_normalise(const element_t *element, char *at)
{
    for (int i = 0; i < MAX_PARTS; i++) {
        if (REAL == element->parts[i].kind) {
            real_store(element->parts[i], at, real_load(element->parts[i], at));
        }
    }
}

void element_copy(const element_t *element, char *to, const char *from)
{
    for (int i = 0; i < MAX_PARTS; i++) {
        const scalar_t part = element->parts[i];
        memcpy(to + part.offset, from + part.offset, (size_t) part.size);
    }
}

static bool scalar_less(scalar_t part, const char *a, const char *b)
{
    if (REAL == part.kind) {
        return real_load(part, a) < real_load(part, b);
    }
    const uint64_t flip = SIGNED == part.kind ? (uint64_t) 1 << 63 : 0;
    return (integer_load(part, a) ^ flip) < (integer_load(part, b) ^ flip);
}

/* Integers wrap around. */
static uint64_t integer_result(int op, uint64_t a, uint64_t b)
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

static void arithmetic_apply(const element_t *element, int op, char *target, const char *operand)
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
static bool operand_wins(const element_t *element, int op, const char *target, const char *operand)
{
    const bool greater = scalar_less(element->parts[0], target, operand);
    const bool less = scalar_less(element->parts[0], operand, target);
    if (greater || less) {
        return OP_MAX == op || OP_MAXLOC == op ? greater : less;
    }
    return GROUP_PAIR == element->group && scalar_less(element->parts[1], operand, target);
}

void element_apply(const element_t *element, int op, char *target, const char *operand)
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
static uint64_t random_integer(random_t *random, int size)
{
    const uint64_t top = (uint64_t) 1 << (8 * size - 1);
    const uint64_t edges[] = {0, 0, 1, 2, UINT64_MAX, top, top - 1, top + 1, top >> 3};
    return one_in(random, 2) ? random_bits(random)
                             : edges[random_below(random, sizeof edges / sizeof edges[0])];
}

void element_random(const element_t *element, int op, random_t *random, char *at)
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
