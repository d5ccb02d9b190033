/* SPDX-License-Identifier: BSD-3-Clause */
/* What the component takes from Open MPI, in one form for every version of it. */
#ifndef OSC_RDMA_COMPAT_HOST_H
#define OSC_RDMA_COMPAT_HOST_H

#include "ompi_config.h"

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
#include "opal/mca/btl/btl.h"
#include "opal/runtime/opal_progress.h"
#include "opal/util/output.h"

#if OMPI_MAJOR_VERSION >= 6
#error "osc-rdma supports Open MPI 4.1 and 5.0"
#endif

/* The types of counts and displacement units in osc.h, which Open MPI 6 widens. */
typedef int osc_rdma_count_t;
typedef int osc_rdma_unit_t;

#define OSC_RDMA_INLINE static inline __attribute__((always_inline))
#define OSC_RDMA_OUT_OF_LINE __attribute__((noinline))
#define OSC_RDMA_COLD __attribute__((cold, noinline))
#define OSC_RDMA_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define OSC_RDMA_UNUSED __attribute__((unused))
#define OSC_RDMA_CACHE_LINE 64

#define OSC_RDMA_CONTAINER(pointer, type, member) \
    ((type *) ((char *) (pointer) -offsetof(type, member)))

/* opal_atomic_* has no acquiring load or releasing store, so shared words use the compiler's. */
#define OSC_RDMA_LOAD(word) __atomic_load_n((word), __ATOMIC_ACQUIRE)
#define OSC_RDMA_STORE(word, value) __atomic_store_n((word), (value), __ATOMIC_RELEASE)

#define OSC_RDMA_VERBOSE(level, ...) \
    opal_output_verbose((level), ompi_osc_base_framework.framework_output, "osc/rdma: " __VA_ARGS__)

OSC_RDMA_INLINE size_t osc_rdma_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

OSC_RDMA_INLINE size_t osc_rdma_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* Both take a power of two. */
OSC_RDMA_INLINE uint64_t osc_rdma_round_down(uint64_t value, uint64_t unit)
{
    return value & ~(unit - 1);
}

OSC_RDMA_INLINE uint64_t osc_rdma_round_up(uint64_t value, uint64_t unit)
{
    return osc_rdma_round_down(value + unit - 1, unit);
}

/* Adds to a word that threads of this process share, and returns the sum. */
OSC_RDMA_INLINE int64_t osc_rdma_thread_add(int64_t *word, int64_t value)
{
    if (OPAL_UNLIKELY(opal_using_threads())) {
        return __atomic_add_fetch(word, value, __ATOMIC_ACQ_REL);
    }
    return *word += value;
}

OSC_RDMA_INLINE void osc_rdma_memory_barrier(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

static inline uint64_t osc_rdma_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t) now.tv_sec * 1000000000 + (uint64_t) now.tv_nsec;
}

/* Whether MPI is being initialised, rather than looked at by a tool such as ompi_info. */
bool osc_rdma_host_is_starting(void);

/* Whether this is the release series of Open MPI that the component was compiled for. */
bool osc_rdma_host_matches(void);

/* Switches the host's locks on. Only of use before its transports start. */
void osc_rdma_host_enable_threads(void);

/* Starts the BTLs if no PML is going to. Must run before the modex. */
void osc_rdma_host_start_btls(void);

/* Whether the BTLs are up. Connects this node's processes if the PML has not. */
bool osc_rdma_host_btls_ready(void);

/* Whether any BTL is up besides those for one process and one node. */
bool osc_rdma_host_has_network_btl(void);

bool osc_rdma_host_pml_is(const char *name);

/* The MTL in use on Open MPI 4.1, whose osc/pt2pt runs over it; else NULL. */
const char *osc_rdma_host_mtl(void);

/* Whether a member of a group is on this node. Unlike a plain lookup, it makes no ompi_proc_t. */
bool osc_rdma_host_is_local(ompi_group_t *group, int rank);

/* Whether the program's own threads may be in MPI at once. */
bool osc_rdma_host_is_multithreaded(void);

/* Whether MPI_Finalize has got so far that other ranks no longer answer. */
bool osc_rdma_host_is_finalizing(void);

/* Whether a completion callback of this BTL means that the data is at the target. */
bool osc_rdma_host_completes_remotely(const mca_btl_base_module_t *btl);

/* Has `receive` called for each active message. The data lives only during the call. */
int osc_rdma_host_listen(void (*receive)(const char *data, size_t bytes));

/* Collectives over a window's communicator. */
int osc_rdma_host_allgather(const void *mine, void *all, size_t bytes, ompi_communicator_t *comm);
int osc_rdma_host_allreduce(uint64_t *words, int count, ompi_op_t *op, ompi_communicator_t *comm);

/* Publishes that this process runs this build, and asks whether another one does. */
void osc_rdma_host_announce(void);
bool osc_rdma_host_has_announced(ompi_proc_t *proc);

bool osc_rdma_host_errors_are_fatal(const ompi_win_t *win);

/* Prints a topic of the help file. opal_show_help goes by way of the launcher, and loses what is
 * said just before an abort. False if the file cannot be read, as when no descriptor is left. */
bool osc_rdma_help(const char *topic, ...);

/* For a failure of the transport that no call can return. Ends the job. */
OSC_RDMA_PRINTF(1, 2) __attribute__((noreturn)) void osc_rdma_abort(const char *format, ...);

#endif
