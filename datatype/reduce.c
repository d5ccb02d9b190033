/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/reduce.h"

enum {
    KERNEL_BYTES = 1 << 30, /* Open MPI's kernels count in int */
    STAGE_BYTES = 1024,
    SHORT_BLOCK = 64, /* below this, a kernel call for each block costs more than packing */
};

static void run_kernel(osc_rdma_reduction_t reduction, void *target, const void *operand,
                       size_t elements)
{
    osc_rdma_ompi_reduce(osc_rdma_ompi_ops[reduction.op], (uint8_t) reduction.element->kernel,
                         reduction.element->type, target, operand, elements);
}

/* Open MPI's vector kernels saturate 8- and 16-bit sums, where its scalar ones wrap as C does. */
static void add_small_integers(size_t size, char *target, const char *operand, size_t bytes)
{
    typedef uint8_t bytes_t __attribute__((vector_size(16)));
    typedef uint16_t shorts_t __attribute__((vector_size(16)));
    size_t at = 0;
    if (1 == size) {
        for (; at + sizeof(bytes_t) <= bytes; at += sizeof(bytes_t)) {
            OSC_RDMA_ADD_AS(bytes_t, target + at, operand + at);
        }
        for (; at < bytes; at++) {
            OSC_RDMA_ADD_AS(uint8_t, target + at, operand + at);
        }
        return;
    }
    for (; at + sizeof(shorts_t) <= bytes; at += sizeof(shorts_t)) {
        OSC_RDMA_ADD_AS(shorts_t, target + at, operand + at);
    }
    for (; at < bytes; at += sizeof(uint16_t)) {
        OSC_RDMA_ADD_AS(uint16_t, target + at, operand + at);
    }
}

/* The kernels take aligned C arrays, with the padding of pairs in place. */
static OSC_RDMA_OUT_OF_LINE void reduce_staged(osc_rdma_reduction_t reduction, char *target,
                                               const char *operand, size_t bytes)
{
    const osc_rdma_element_t *element = reduction.element;
    _Alignas(OSC_RDMA_CACHE_LINE) char targets[STAGE_BYTES];
    _Alignas(OSC_RDMA_CACHE_LINE) char operands[STAGE_BYTES];
    while (0 != bytes) {
        const size_t count = osc_rdma_min(bytes / element->size, STAGE_BYTES / element->extent);
        for (size_t i = 0; i < count; i++) {
            osc_rdma_element_spread(element, targets + i * element->extent,
                                    target + i * element->size);
            osc_rdma_element_spread(element, operands + i * element->extent,
                                    operand + i * element->size);
        }
        run_kernel(reduction, targets, operands, count);
        for (size_t i = 0; i < count; i++) {
            osc_rdma_element_gather(element, target + i * element->size,
                                    targets + i * element->extent);
        }
        target += count * element->size;
        operand += count * element->size;
        bytes -= count * element->size;
    }
}

/* Whether Open MPI's kernel can work on memory at these addresses, or-ed together, as it is. */
static bool kernel_suits(osc_rdma_reduction_t reduction, uint64_t addresses)
{
    const osc_rdma_element_t *element = reduction.element;
    return NULL != osc_rdma_ompi_ops[reduction.op] && element->size == element->extent
           && 0 == (addresses & (element->alignment - 1U))
           && (OSC_RDMA_OP_SUM != reduction.op || element->size > 2
               || OSC_RDMA_OTHER == element->number);
}

void osc_rdma_reduce_array(osc_rdma_reduction_t reduction, void *target, const void *operand,
                           size_t bytes)
{
    const osc_rdma_element_t *element = reduction.element;
    if (kernel_suits(reduction, (uintptr_t) target | (uintptr_t) operand)) {
        for (size_t done = 0; done < bytes; done += KERNEL_BYTES) {
            run_kernel(reduction, (char *) target + done, (const char *) operand + done,
                       osc_rdma_min(bytes - done, KERNEL_BYTES) >> __builtin_ctz(element->size));
        }
    } else if (OSC_RDMA_OP_REPLACE == reduction.op) {
        osc_rdma_move(target, operand, bytes);
    } else if (OSC_RDMA_OP_COMPARE_SWAP == reduction.op) {
        if (0 == memcmp(target, (const char *) operand + bytes, bytes)) {
            osc_rdma_move(target, operand, bytes);
        }
    } else if (OSC_RDMA_OP_SUM == reduction.op && element->size <= 2
               && OSC_RDMA_OTHER != element->number) {
        add_small_integers(element->size, target, operand, bytes);
    } else if (OSC_RDMA_OP_NO_OP != reduction.op) {
        reduce_staged(reduction, target, operand, bytes);
    }
}

static OSC_RDMA_OUT_OF_LINE void reduce_short_blocks(osc_rdma_reduction_t reduction,
                                                     const osc_rdma_run_t *run, const char *operand)
{
    _Alignas(OSC_RDMA_CACHE_LINE) char packed[STAGE_BYTES];
    osc_rdma_run_t part = *run;
    for (size_t done = 0; done < run->count; done += part.count) {
        part.address = run->address + done * (uint64_t) run->stride;
        part.count = osc_rdma_min(run->count - done, sizeof packed / run->length);
        osc_rdma_gather_run(packed, &part);
        osc_rdma_reduce_array(reduction, packed, operand + done * run->length,
                              part.count * run->length);
        osc_rdma_scatter_run(&part, packed);
    }
}

static void reduce_run(osc_rdma_reduction_t reduction, const osc_rdma_run_t *run,
                       const char *operand)
{
    if (run->count > 4 && run->length < SHORT_BLOCK && (size_t) labs(run->stride) >= run->length) {
        reduce_short_blocks(reduction, run, operand);
        return;
    }
    char *block = (char *) run->address;
    if (run->count > 1 && run->length <= KERNEL_BYTES
        && kernel_suits(reduction, run->address | (uint64_t) run->stride | (uintptr_t) operand)) {
        const size_t elements = run->length >> __builtin_ctz(reduction.element->size);
        for (size_t i = 0; i < run->count; i++) {
            run_kernel(reduction, block + (ptrdiff_t) i * run->stride, operand + i * run->length,
                       elements);
        }
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        osc_rdma_reduce_packed(reduction, block + (ptrdiff_t) i * run->stride,
                               operand + i * run->length, run->length);
    }
}

void osc_rdma_reduce_spread(osc_rdma_reduction_t reduction, char *target, const char *operand)
{
    char packed[OSC_RDMA_LARGEST_ELEMENT];
    osc_rdma_element_gather(reduction.element, packed, target);
    osc_rdma_reduce_array(reduction, packed, operand, reduction.element->size);
    osc_rdma_element_spread(reduction.element, target, packed);
}

#define ADD_LIST_AS(type)                                                                     \
    for (size_t i = 0; i < blocks.count; i++) {                                               \
        OSC_RDMA_ADD_AS(type, osc_rdma_listed_block(&blocks, i), operand + i * sizeof(type)); \
    }

/* One block after another, since a list may name one twice. */
void osc_rdma_reduce_list(osc_rdma_reduction_t reduction, const osc_rdma_list_t *list,
                          const char *operand)
{
    const osc_rdma_list_t blocks = *list;
    const osc_rdma_element_t *element = reduction.element;
    const bool adds_one = OSC_RDMA_OP_SUM == reduction.op && blocks.length == element->size;
    if (OSC_RDMA_OP_REPLACE == reduction.op) {
        osc_rdma_scatter_list(list, operand);
    } else if (adds_one && OMPI_OP_BASE_TYPE_DOUBLE == element->kernel) {
        ADD_LIST_AS(double)
    } else if (adds_one && 8 == element->size && osc_rdma_element_is_integer(element)) {
        ADD_LIST_AS(uint64_t)
    } else if (OSC_RDMA_OP_NO_OP != reduction.op) {
        for (size_t i = 0; i < blocks.count; i++) {
            osc_rdma_reduce_packed(reduction, osc_rdma_listed_block(&blocks, i),
                                   operand + i * blocks.length, blocks.length);
        }
    }
}

/* Returns the bytes that it has combined. */
static OSC_RDMA_OUT_OF_LINE size_t reduce_scattered(osc_rdma_reduction_t reduction,
                                                    osc_rdma_cursor_t *target, const char *operand,
                                                    size_t bytes)
{
    int32_t offsets[OSC_RDMA_LIST_ON_STACK];
    const osc_rdma_list_t list = osc_rdma_cursor_take_list(
        target, offsets, osc_rdma_min(bytes / target->length, OSC_RDMA_LENGTH(offsets)));
    osc_rdma_reduce_list(reduction, &list, operand);
    return list.count * list.length;
}

void osc_rdma_reduce_into(osc_rdma_reduction_t reduction, osc_rdma_cursor_t *target,
                          const void *operand, size_t bytes)
{
    if (OSC_RDMA_OP_NO_OP == reduction.op) {
        osc_rdma_cursor_skip(target, bytes);
        return;
    }
    if (OSC_RDMA_OP_REPLACE == reduction.op) {
        osc_rdma_unpack(target, operand, bytes);
        return;
    }
    for (size_t done = 0; done < bytes;) {
        if (OSC_RDMA_PAIR != reduction.element->number
            && osc_rdma_cursor_is_scattered(target, bytes - done)) {
            done
                += reduce_scattered(reduction, target, (const char *) operand + done, bytes - done);
            continue;
        }
        const osc_rdma_run_t run
            = osc_rdma_cursor_take_elements(target, reduction.element, bytes - done);
        if (0 != reduction.element->gap) {
            osc_rdma_reduce_spread(reduction, (char *) run.address, (const char *) operand + done);
        } else {
            reduce_run(reduction, &run, (const char *) operand + done);
        }
        done += run.length * run.count;
    }
}

void osc_rdma_reduce(osc_rdma_reduction_t reduction, osc_rdma_cursor_t *target,
                     osc_rdma_cursor_t *origin, size_t bytes)
{
    if (OSC_RDMA_OP_NO_OP == reduction.op) {
        osc_rdma_cursor_skip(target, bytes);
        return;
    }
    if (OSC_RDMA_OP_REPLACE == reduction.op) {
        osc_rdma_copy(target, origin, bytes);
        return;
    }
    osc_rdma_scratch_t scratch;
    while (0 != bytes) {
        size_t piece = bytes;
        const char *operand
            = osc_rdma_next_piece(origin, &piece, reduction.element->size, &scratch);
        osc_rdma_reduce_into(reduction, target, operand, piece);
        bytes -= piece;
    }
}
