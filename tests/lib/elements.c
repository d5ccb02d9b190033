/* The tables of types and operations. element_values.c computes with them. */
#include "elements.h"

#include <wchar.h>

#define NAMED(handle) handle, #handle

const op_t ops[OP_COUNT]
    = {{NAMED(MPI_SUM)},     {NAMED(MPI_PROD)}, {NAMED(MPI_MAX)},    {NAMED(MPI_MIN)},
       {NAMED(MPI_LAND)},    {NAMED(MPI_LOR)},  {NAMED(MPI_LXOR)},   {NAMED(MPI_BAND)},
       {NAMED(MPI_BOR)},     {NAMED(MPI_BXOR)}, {NAMED(MPI_MAXLOC)}, {NAMED(MPI_MINLOC)},
       {NAMED(MPI_REPLACE)}, {NAMED(MPI_NO_OP)}};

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

const element_t elements[] = {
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

const int element_count = sizeof elements / sizeof elements[0];

const element_t *element_of(MPI_Datatype type)
{
    const element_t *element = elements;
    while (element->type != type) {
        element++;
    }
    return element;
}

bool element_allows(const element_t *element, int op)
{
    return element->group >> op & 1;
}

bool element_allows_compare_and_swap(const element_t *element)
{
    return element_allows(element, OP_BAND) || element_allows(element, OP_LAND);
}
