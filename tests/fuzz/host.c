/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands in for the parts of the component that are not under test. */
#include "tests/fuzz/fuzz.h"

#include "common/wait.h"
#include "compat/accelerator.h"
#include "compat/runtime.h"
#include "memory/heap.h"

#include <stdio.h>

jmp_buf on_abort;
bool copier_fails;
_Thread_local int osc_rdma_thread_locks_held;
void (*osc_rdma_wait_tracer)(const osc_rdma_wait_t *wait);

void fail(const char *why)
{
    (void) fprintf(stderr, "fuzz_decoder: %s\n", why);
    abort();
}

/* Ending the job is the right answer to a corrupt fragment. */
void osc_rdma_abort(OSC_RDMA_UNUSED const char *format, ...)
{
    longjmp(on_abort, 1);
}

/* One assertion only says that a peer is honest: that it holds the lock which it releases. */
void __assert_fail(const char *assertion, const char *file, unsigned line, const char *function)
{
    if (NULL != strstr(function, "osc_rdma_lock_release_mapped")) {
        longjmp(on_abort, 1);
    }
    (void) fprintf(stderr, "%s:%u: %s\n", file, line, assertion);
    fail("an assertion has failed");
}

/* So that a channel can be dropped in any state. */
bool osc_rdma_ompi_is_tearing_down(void)
{
    return true;
}

bool osc_rdma_accelerator_owns(OSC_RDMA_UNUSED const void *address)
{
    return true;
}

int osc_rdma_accelerator_read(void *host, const void *device, size_t bytes)
{
    memcpy(host, device, bytes);
    return OMPI_SUCCESS;
}

int osc_rdma_accelerator_write(void *device, const void *host, size_t bytes)
{
    if (copier_fails) {
        copier_fails = false;
        return OMPI_ERR_BUFFER;
    }
    memcpy(device, host, bytes);
    return OMPI_SUCCESS;
}

void osc_rdma_segment_destroy(OSC_RDMA_UNUSED osc_rdma_segment_t *segment)
{
}

void osc_rdma_async_stop(void)
{
}

/* The decoder never waits, maps nothing, and has only the one carrier. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define NEVER_CALLED(declaration) \
    declaration                   \
    {                             \
        fail(__func__);           \
    }
/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(void osc_rdma_wait_step(osc_rdma_wait_t *wait))
NEVER_CALLED(void osc_rdma_wait_for(const osc_rdma_completion_t *completion,
                                    const osc_rdma_context_t *context, int rank))
NEVER_CALLED(void osc_rdma_take_turn(bool *taken, osc_rdma_wait_t wait))
NEVER_CALLED(void osc_rdma_async_start(void))
NEVER_CALLED(char *osc_rdma_heap_map(const osc_rdma_heap_address_t *address, size_t bytes,
                                     osc_rdma_segment_t *segment))
NEVER_CALLED(osc_rdma_carrier_t *osc_rdma_pml_carrier(ompi_communicator_t *comm,
                                                      osc_rdma_receiver_t receive))
NEVER_CALLED(const char *osc_rdma_pml_name(void))
/* NOLINTEND(misc-unused-parameters) */

/* The host's kernels are not instrumented. This touches the bytes that they would. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the host's signature */
static void visible_kernel(const void *operand, void *target, int *count, ompi_datatype_t **type,
                           OSC_RDMA_UNUSED struct ompi_op_base_module_1_0_0_t *module)
{
    memmove(target, operand, (size_t) *count * (size_t) ((*type)->super.ub - (*type)->super.lb));
}

void host_start(void)
{
    MPI_Init(NULL, NULL);
    osc_rdma_elements_init();
    osc_rdma_contexts_init();
    osc_rdma_settings.stall_seconds = 1;
    for (size_t op = 0; op < OSC_RDMA_OPS; op++) {
        for (size_t i = 0; NULL != osc_rdma_ompi_ops[op] && i < OMPI_OP_BASE_TYPE_MAX; i++) {
            ompi_op_base_handler_fn_t *kernel = &osc_rdma_ompi_ops[op]->o_func.intrinsic.fns[i];
            *kernel = NULL != *kernel ? visible_kernel : NULL;
        }
    }
}
