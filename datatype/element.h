/* SPDX-License-Identifier: BSD-3-Clause */
/* The predefined datatypes, as the elements that an accumulate combines. */
#ifndef OSC_RDMA_DATATYPE_ELEMENT_H
#define OSC_RDMA_DATATYPE_ELEMENT_H

#include "compat/base.h"

typedef enum {
    OSC_RDMA_OTHER,
    OSC_RDMA_SIGNED,
    OSC_RDMA_UNSIGNED,
    OSC_RDMA_FLOAT, /* float or double */
    OSC_RDMA_PAIR,  /* a value and an index, perhaps with padding */
} osc_rdma_number_t;

typedef struct {
    ompi_datatype_t *type; /* NULL in an unused entry */
    uint8_t size;          /* without padding */
    uint8_t extent;
    uint8_t alignment;
    uint8_t head, gap;   /* MPI_SHORT_INT has `gap` bytes of padding after its first `head` */
    uint8_t number;      /* an osc_rdma_number_t */
    int8_t kernel;       /* the OMPI_OP_BASE_TYPE_* that computes it, or -1 */
    uint16_t operations; /* one bit for each osc_rdma_op_t that MPI allows with it */
} osc_rdma_element_t;

enum { OSC_RDMA_LARGEST_ELEMENT = 32, OSC_RDMA_LARGEST_COMPARED = 16 };

/* Indexed by Fortran handle, which is the same in every process and so can travel in messages. */
enum { OSC_RDMA_ELEMENTS = 128 };
extern osc_rdma_element_t osc_rdma_elements[OSC_RDMA_ELEMENTS];

/* Open MPI's numbers for its predefined operations, and one more. */
typedef enum {
    OSC_RDMA_OP_COMPARE_SWAP = OMPI_OP_BASE_FORTRAN_NULL,
    OSC_RDMA_OP_MAX = OMPI_OP_BASE_FORTRAN_MAX,
    OSC_RDMA_OP_MIN = OMPI_OP_BASE_FORTRAN_MIN,
    OSC_RDMA_OP_SUM = OMPI_OP_BASE_FORTRAN_SUM,
    OSC_RDMA_OP_PROD = OMPI_OP_BASE_FORTRAN_PROD,
    OSC_RDMA_OP_LAND = OMPI_OP_BASE_FORTRAN_LAND,
    OSC_RDMA_OP_BAND = OMPI_OP_BASE_FORTRAN_BAND,
    OSC_RDMA_OP_LOR = OMPI_OP_BASE_FORTRAN_LOR,
    OSC_RDMA_OP_BOR = OMPI_OP_BASE_FORTRAN_BOR,
    OSC_RDMA_OP_LXOR = OMPI_OP_BASE_FORTRAN_LXOR,
    OSC_RDMA_OP_BXOR = OMPI_OP_BASE_FORTRAN_BXOR,
    OSC_RDMA_OP_MAXLOC = OMPI_OP_BASE_FORTRAN_MAXLOC,
    OSC_RDMA_OP_MINLOC = OMPI_OP_BASE_FORTRAN_MINLOC,
    OSC_RDMA_OP_REPLACE = OMPI_OP_BASE_FORTRAN_REPLACE,
    OSC_RDMA_OP_NO_OP = OMPI_OP_BASE_FORTRAN_NO_OP,
    OSC_RDMA_OPS = OMPI_OP_BASE_FORTRAN_OP_MAX,
} osc_rdma_op_t;

/* Open MPI's operation for each of ours that has kernels. */
extern ompi_op_t *const osc_rdma_ompi_ops[OSC_RDMA_OPS];

/* Fills the table, once Open MPI has made its datatypes and operations. */
void osc_rdma_elements_init(void);

/* The element of a type that is not itself in the table; NULL if it mixes several. */
const osc_rdma_element_t *osc_rdma_element_search(ompi_datatype_t *type);

/* The element that a type is; NULL unless it is in the table. */
OSC_RDMA_INLINE const osc_rdma_element_t *osc_rdma_element_named(const ompi_datatype_t *type)
{
    const unsigned index = (unsigned) type->d_f_to_c_index;
    return index < OSC_RDMA_ELEMENTS && osc_rdma_elements[index].type == type
               ? &osc_rdma_elements[index]
               : NULL;
}

OSC_RDMA_INLINE const osc_rdma_element_t *osc_rdma_element_of(ompi_datatype_t *type)
{
    const osc_rdma_element_t *element = osc_rdma_element_named(type);
    return NULL != element ? element : osc_rdma_element_search(type);
}

OSC_RDMA_INLINE uint8_t osc_rdma_element_index(const osc_rdma_element_t *element)
{
    return (uint8_t) (element - osc_rdma_elements);
}

/* An array of these is not one block. */
OSC_RDMA_INLINE bool osc_rdma_element_is_padded(const osc_rdma_element_t *element)
{
    return element->size != element->extent;
}

OSC_RDMA_INLINE bool osc_rdma_element_is_integer(const osc_rdma_element_t *element)
{
    return OSC_RDMA_SIGNED == element->number || OSC_RDMA_UNSIGNED == element->number;
}

/* Compare-and-swap on any of these has a plain meaning, though MPI allows it on fewer. */
OSC_RDMA_INLINE bool osc_rdma_element_compares_bitwise(const osc_rdma_element_t *element)
{
    return NULL != element->type && !osc_rdma_element_is_padded(element)
           && element->size <= OSC_RDMA_LARGEST_COMPARED;
}

OSC_RDMA_INLINE bool osc_rdma_element_allows(const osc_rdma_element_t *element, unsigned op)
{
    return op < OSC_RDMA_OPS && 0 != (element->operations & (1U << op));
}

#endif
