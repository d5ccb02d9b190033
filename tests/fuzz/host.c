/* SPDX-License-Identifier: BSD-3-Clause */
/* Stands in for the BTL, and for the parts of the component that are not under test. */
#include "tests/fuzz/fuzz.h"

#include "path/nic.h"
#include "path/peer.h"
#include "path/settings.h"
#include "path/wait.h"

#include <stdio.h>

jmp_buf on_abort;
void (*receive_fragment)(const char *data, size_t bytes);
bool btl_is_exhausted;
osc_rdma_settings_t osc_rdma_settings = {.stall_seconds = 1};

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

bool osc_rdma_host_btls_ready(void)
{
    return true;
}

/* So that a link can be dropped in any state. */
bool osc_rdma_host_is_finalizing(void)
{
    return true;
}

int osc_rdma_host_listen(void (*receive)(const char *data, size_t bytes))
{
    receive_fragment = receive;
    return OMPI_SUCCESS;
}

void osc_rdma_domain_fail_late(osc_rdma_peer_t *peer, int error)
{
    peer->domain->late_error = error;
}

void osc_rdma_wait_for(const osc_rdma_completion_t *completion,
                       OSC_RDMA_UNUSED const osc_rdma_domain_t *domain, OSC_RDMA_UNUSED int rank)
{
    if (0 != completion->pending) {
        fail("the decoder would wait");
    }
}

/* The decoder never waits, and has no NIC. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define NEVER_CALLED(declaration) \
    declaration                   \
    {                             \
        fail(__func__);           \
    }
/* NOLINTBEGIN(misc-unused-parameters) */
NEVER_CALLED(void osc_rdma_wait_step(osc_rdma_wait_t *wait))
NEVER_CALLED(void osc_rdma_async_start(void))
NEVER_CALLED(void osc_rdma_async_stop(void))
NEVER_CALLED(osc_rdma_peer_t *osc_rdma_peer_contact(osc_rdma_domain_t *domain, int rank))
NEVER_CALLED(uint64_t osc_rdma_rdma_control_add(osc_rdma_peer_t *peer, size_t word, uint64_t value))
NEVER_CALLED(void osc_rdma_rdma_control_send(osc_rdma_peer_t *peer, size_t word, uint64_t value))
NEVER_CALLED(uint64_t osc_rdma_rdma_control_compare_swap(osc_rdma_peer_t *peer, size_t word,
                                                         uint64_t expected, uint64_t value))
NEVER_CALLED(int osc_rdma_nic_register(const osc_rdma_nic_t *nic, const void *base, size_t bytes,
                                       mca_btl_base_registration_handle_t **registration))
NEVER_CALLED(void osc_rdma_nic_deregister(const osc_rdma_nic_t *nic,
                                          mca_btl_base_registration_handle_t *registration))
NEVER_CALLED(void osc_rdma_nic_export(const osc_rdma_nic_t *nic,
                                      const mca_btl_base_registration_handle_t *registration,
                                      void *handle))
/* NOLINTEND(misc-unused-parameters) */

/* The one buffer on loan, of exactly the size asked for. */
static mca_btl_base_segment_t segment;
static mca_btl_base_descriptor_t loan = {.des_segments = &segment, .des_segment_count = 1};

void btl_reclaim(void)
{
    free(segment.seg_addr.pval);
    segment.seg_addr.pval = NULL;
}

static mca_btl_base_descriptor_t *lend(mca_btl_base_module_t *btl,
                                       OSC_RDMA_UNUSED struct mca_btl_base_endpoint_t *endpoint,
                                       OSC_RDMA_UNUSED uint8_t order, size_t size,
                                       OSC_RDMA_UNUSED uint32_t flags)
{
    if (size > btl->btl_max_send_size || NULL != segment.seg_addr.pval) {
        fail("a buffer is too large for the BTL, or the last was never sent");
    }
    if (btl_is_exhausted) {
        return NULL;
    }
    segment.seg_addr.pval = malloc(size);
    segment.seg_len = size;
    return &loan;
}

/* Reads the payload here, where AddressSanitizer sees it. */
static mca_btl_base_descriptor_t *
lend_filled(mca_btl_base_module_t *btl, struct mca_btl_base_endpoint_t *endpoint,
            struct opal_convertor_t *convertor, uint8_t order, size_t reserve, size_t *size,
            uint32_t flags) /* NOLINT(readability-non-const-parameter) */
{
    mca_btl_base_descriptor_t *descriptor = lend(btl, endpoint, order, reserve + *size, flags);
    if (NULL != descriptor) {
        memcpy((char *) segment.seg_addr.pval + reserve, convertor->pBaseBuf, *size);
    }
    return descriptor;
}

static int send_loan(mca_btl_base_module_t *btl, struct mca_btl_base_endpoint_t *endpoint,
                     mca_btl_base_descriptor_t *descriptor, OSC_RDMA_UNUSED mca_btl_base_tag_t tag)
{
    const osc_rdma_fragment_t *header = segment.seg_addr.pval;
    if (sizeof *header + header->bytes > segment.seg_len) {
        fail("a reply is longer than its buffer");
    }
    descriptor->des_cbfunc(btl, endpoint, descriptor, OPAL_SUCCESS);
    btl_reclaim();
    return OPAL_SUCCESS;
}

mca_btl_base_module_t mock_btl
    = {.btl_alloc = lend, .btl_prepare_src = lend_filled, .btl_send = send_loan};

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
    for (size_t op = 0; op < OSC_RDMA_OPS; op++) {
        for (size_t i = 0; NULL != osc_rdma_host_ops[op] && i < OMPI_OP_BASE_TYPE_MAX; i++) {
            ompi_op_base_handler_fn_t *kernel = &osc_rdma_host_ops[op]->o_func.intrinsic.fns[i];
            *kernel = NULL != *kernel ? visible_kernel : NULL;
        }
    }
}

bool osc_rdma_host_is_local(OSC_RDMA_UNUSED ompi_group_t *group, OSC_RDMA_UNUSED int rank)
{
    return false;
}

bool osc_rdma_host_is_multithreaded(void)
{
    return false;
}
