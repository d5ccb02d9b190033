/* SPDX-License-Identifier: BSD-3-Clause */
/* What every file takes from Open MPI and the compiler, in one form for every version. */
#ifndef OSC_RDMA_COMPAT_BASE_H
#define OSC_RDMA_COMPAT_BASE_H

#include "ompi_config.h"

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "mpi.h"
#include "ompi/communicator/communicator.h"
#include "ompi/constants.h"
#include "ompi/datatype/ompi_datatype.h"
#include "ompi/mca/osc/base/base.h"
#include "ompi/op/op.h"
#include "opal/align.h"
#include "opal/prefetch.h"
#include "opal/runtime/opal_progress.h"
#include "opal/util/output.h"

/* The types of counts and displacement units in osc.h, and the version of that interface. */
#if OMPI_MAJOR_VERSION >= 6
typedef size_t osc_rdma_count_t;
typedef ptrdiff_t osc_rdma_unit_t;
#define OSC_RDMA_INTERFACE_VERSION OMPI_OSC_BASE_VERSION_4_0_0
#else
typedef int osc_rdma_count_t;
typedef int osc_rdma_unit_t;
#define OSC_RDMA_INTERFACE_VERSION OMPI_OSC_BASE_VERSION_3_0_0
#endif

/* Defines what Open MPI's table of built-in components points to, where that is not the component.
 */
#if OMPI_MAJOR_VERSION >= 6
#define OSC_RDMA_LIST_COMPONENT MCA_BASE_COMPONENT_INIT(ompi, osc, rdma)
#else
#define OSC_RDMA_LIST_COMPONENT
#endif

#define OSC_RDMA_INLINE static inline __attribute__((always_inline))
#define OSC_RDMA_OUT_OF_LINE __attribute__((noinline))
#define OSC_RDMA_COLD __attribute__((cold, noinline))
#define OSC_RDMA_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define OSC_RDMA_UNUSED __attribute__((unused))
#define OSC_RDMA_CACHE_LINE 64

#define OSC_RDMA_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define OSC_RDMA_CONTAINER(pointer, type, member) \
    ((type *) ((char *) (pointer) -offsetof(type, member)))

/* opal_atomic_* has no acquiring load or releasing store, so shared words use the compiler's. */
#define OSC_RDMA_LOAD(word) __atomic_load_n((word), __ATOMIC_ACQUIRE)
#define OSC_RDMA_STORE(word, value) __atomic_store_n((word), (value), __ATOMIC_RELEASE)

/* For a word that is only a hint, or that something else orders. */
#define OSC_RDMA_PEEK(word) __atomic_load_n((word), __ATOMIC_RELAXED)
#define OSC_RDMA_POKE(word, value) __atomic_store_n((word), (value), __ATOMIC_RELAXED)

#define OSC_RDMA_VERBOSE(level, ...) \
    opal_output_verbose((level), ompi_osc_base_framework.framework_output, "osc/rdma: " __VA_ARGS__)

typedef struct {
    uint64_t base;
    uint64_t size;
} osc_rdma_extent_t;

OSC_RDMA_INLINE bool osc_rdma_extent_holds(osc_rdma_extent_t extent, uint64_t address, size_t bytes)
{
    return address - extent.base <= extent.size && bytes <= extent.size - (address - extent.base);
}

OSC_RDMA_INLINE bool osc_rdma_extents_overlap(osc_rdma_extent_t a, osc_rdma_extent_t b)
{
    return a.base < b.base + b.size && b.base < a.base + a.size;
}

/* Open MPI 6 passes on a negative MPI_Count that it has not checked as a huge size_t. */
OSC_RDMA_INLINE bool osc_rdma_count_is_negative(osc_rdma_count_t count)
{
    return (int64_t) count < 0;
}

OSC_RDMA_INLINE size_t osc_rdma_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

OSC_RDMA_INLINE size_t osc_rdma_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Adds to a word that threads of this process share, and returns the sum. */
OSC_RDMA_INLINE int64_t osc_rdma_thread_add(int64_t *word, int64_t value)
{
    if (OPAL_UNLIKELY(opal_using_threads())) {
        return __atomic_add_fetch(word, value, __ATOMIC_ACQ_REL);
    }
    return *word += value;
}

/* Orders everything, even a store before a later load. */
OSC_RDMA_INLINE void osc_rdma_full_fence(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* Orders all but that, and so costs no instruction on x86. */
OSC_RDMA_INLINE void osc_rdma_light_fence(void)
{
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
}

/* Starts to take a cache line for writing. On generic x86-64, OPAL_PREFETCH only reads it. */
OSC_RDMA_INLINE void osc_rdma_prefetch_for_write(const void *address)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *) address));
#else
    OPAL_PREFETCH(address, 1, 3);
#endif
}

static inline uint64_t osc_rdma_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t) now.tv_sec * 1000000000 + (uint64_t) now.tv_nsec;
}

/* Calls one of Open MPI's reduction kernels on fewer than 2^31 elements. */
OSC_RDMA_INLINE void osc_rdma_ompi_reduce(const ompi_op_t *op, size_t kernel, ompi_datatype_t *type,
                                          void *target, const void *operand, size_t elements)
{
    const ompi_op_base_op_fns_t *kernels = &op->o_func.intrinsic;
    int count = (int) elements;
    kernels->fns[kernel]((void *) operand, target, &count, &type, kernels->modules[kernel]);
}

/* 1 or -1 for an integer type that Open MPI's kernels give the wrong sign, else 0. They take
 * MPI_OFFSET for unsigned, and on 4.1 MPI_UNSIGNED_LONG for signed. */
OSC_RDMA_INLINE int osc_rdma_ompi_true_sign(const ompi_datatype_t *type)
{
    return MPI_OFFSET == type || MPI_LONG == type ? -1 : MPI_UNSIGNED_LONG == type;
}

#endif
