/* SPDX-License-Identifier: BSD-3-Clause */
/* Combines operands into elements in this process's memory. Nothing here is atomic. */
#ifndef OSC_RDMA_DATATYPE_REDUCE_H
#define OSC_RDMA_DATATYPE_REDUCE_H

#include "datatype/element.h"
#include "datatype/pack.h"

typedef struct {
    const osc_rdma_element_t *element;
    osc_rdma_op_t op;
} osc_rdma_reduction_t;

/* The bytes of operand that go with `bytes` of target. Compare-and-swap has one element, and its
 * operand is the new value followed by the one to compare with. */
OSC_RDMA_INLINE size_t osc_rdma_operand_bytes(osc_rdma_op_t op, size_t bytes)
{
    if (OSC_RDMA_OP_NO_OP == op) {
        return 0;
    }
    return OSC_RDMA_OP_COMPARE_SWAP == op ? 2 * bytes : bytes;
}

#define OSC_RDMA_ADD_AS(type, target, operand) \
    do {                                       \
        type sum;                              \
        type term;                             \
        memcpy(&sum, target, sizeof sum);      \
        memcpy(&term, operand, sizeof term);   \
        sum += term;                           \
        memcpy(target, &sum, sizeof sum);      \
    } while (0)

/* Adds one element of the commonest types with no call; false for any other type. */
OSC_RDMA_INLINE bool osc_rdma_add_one(const osc_rdma_element_t *element, void *target,
                                      const void *operand)
{
    const bool integer = osc_rdma_element_is_integer(element);
    if (OMPI_OP_BASE_TYPE_DOUBLE == element->kernel) {
        OSC_RDMA_ADD_AS(double, target, operand);
    } else if (integer && 8 == element->size) {
        OSC_RDMA_ADD_AS(uint64_t, target, operand);
    } else if (integer && 4 == element->size) {
        OSC_RDMA_ADD_AS(uint32_t, target, operand);
    } else if (OMPI_OP_BASE_TYPE_FLOAT == element->kernel) {
        OSC_RDMA_ADD_AS(float, target, operand);
    } else {
        return false;
    }
    return true;
}

void osc_rdma_reduce_array(osc_rdma_reduction_t reduction, void *target, const void *operand,
                           size_t bytes);

/* Both sides are packed, and need not be aligned. */
OSC_RDMA_INLINE void osc_rdma_reduce_packed(osc_rdma_reduction_t reduction, void *target,
                                            const void *operand, size_t bytes)
{
    if (OSC_RDMA_OP_SUM == reduction.op && bytes == reduction.element->size
        && osc_rdma_add_one(reduction.element, target, operand)) {
        return;
    }
    if (OSC_RDMA_OP_COMPARE_SWAP == reduction.op && 8 == bytes) {
        if (0 == memcmp(target, (const char *) operand + 8, 8)) {
            memcpy(target, operand, 8);
        }
        return;
    }
    osc_rdma_reduce_array(reduction, target, operand, bytes);
}

/* Copies one element to where it has its padding, or from there. */
OSC_RDMA_INLINE void osc_rdma_element_spread(const osc_rdma_element_t *element, char *spread,
                                             const char *packed)
{
    memcpy(spread, packed, element->head);
    memcpy(spread + element->head + element->gap, packed + element->head,
           element->size - element->head);
}

OSC_RDMA_INLINE void osc_rdma_element_gather(const osc_rdma_element_t *element, char *packed,
                                             const char *spread)
{
    memcpy(packed, spread, element->head);
    memcpy(packed + element->head, spread + element->head + element->gap,
           element->size - element->head);
}

/* The target is one padded element as it lies in memory, and the operand is packed. */
void osc_rdma_reduce_spread(osc_rdma_reduction_t reduction, char *target, const char *operand);

/* Like osc_rdma_cursor_take(), but never part of an element: Open MPI may describe the halves of a
 * pair as separate blocks. A padded element comes by itself, and its length leaves out its gap. */
OSC_RDMA_INLINE osc_rdma_run_t osc_rdma_cursor_take_elements(osc_rdma_cursor_t *cursor,
                                                             const osc_rdma_element_t *element,
                                                             size_t most)
{
    if (OSC_RDMA_PAIR != element->number) {
        return osc_rdma_cursor_take(cursor, most);
    }
    osc_rdma_run_t run = {.address = cursor->address, .length = element->size, .count = 1};
    if (!osc_rdma_element_is_padded(element) && cursor->left > run.length) {
        run.length = osc_rdma_min(cursor->left, most) / element->size * element->size;
    }
    osc_rdma_cursor_skip(cursor, run.length);
    return run;
}

/* The blocks hold whole elements that are not pairs. */
void osc_rdma_reduce_list(osc_rdma_reduction_t reduction, const osc_rdma_list_t *list,
                          const char *operand);

/* The target has any layout, and its cursor moves on. An element that it names twice is combined
 * twice. */
void osc_rdma_reduce_into(osc_rdma_reduction_t reduction, osc_rdma_cursor_t *target,
                          const void *operand, size_t bytes);

/* So has the origin, which MPI_NO_OP does not look at. */
void osc_rdma_reduce(osc_rdma_reduction_t reduction, osc_rdma_cursor_t *target,
                     osc_rdma_cursor_t *origin, size_t bytes);

#endif
