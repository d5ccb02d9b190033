/* SPDX-License-Identifier: BSD-3-Clause */
/* UCP as a device. The PML's worker serves tags only, so this has a context and worker of its own.
 */
#include "net/device.h"

#ifdef OSC_RDMA_HAVE_UCX

#include <stdio.h>
#include <ucp/api/ucp.h>

#include "compat/btl.h"
#include "compat/runtime.h"
#include "common/thread_lock.h"
#include "memory/descriptors.h"
#include "memory/segment.h"
#include "net/uct_survey.h"
#include "opal/class/opal_hash_table.h"

enum {
    LARGEST_TRANSFER = 1 << 30,
    /* With no window left, peers may still be waiting for an acknowledgement. */
    IDLE_TURNS_PER_POLL = 64,
};

/* The worker is UCS_THREAD_MODE_SERIALIZED by this lock. */
static osc_rdma_thread_lock_t lock;
static ucp_context_h context;
static ucp_worker_h worker;
static ucp_address_t *own_address;
static opal_hash_table_t endpoints; /* by address */
static osc_rdma_device_t the_device;
static bool tried, is_native;
static int64_t users;

static const struct {
    bool exists;
    ucp_atomic_op_t op;
} ucp_ops[OSC_RDMA_OPS] = {
    [OSC_RDMA_OP_COMPARE_SWAP] = {true, UCP_ATOMIC_OP_CSWAP},
    [OSC_RDMA_OP_SUM] = {true, UCP_ATOMIC_OP_ADD},
    [OSC_RDMA_OP_REPLACE] = {true, UCP_ATOMIC_OP_SWAP},
    [OSC_RDMA_OP_BAND] = {true, UCP_ATOMIC_OP_AND},
    [OSC_RDMA_OP_BOR] = {true, UCP_ATOMIC_OP_OR},
    [OSC_RDMA_OP_BXOR] = {true, UCP_ATOMIC_OP_XOR},
};

static bool has_atomic(OSC_RDMA_UNUSED const osc_rdma_device_t *device,
                       osc_rdma_reduction_t reduction)
{
    /* UCX 1.13's transports within a node take the wrong operand for these, if they fetch. */
    const bool is_bitwise = OSC_RDMA_OP_BAND == reduction.op || OSC_RDMA_OP_BOR == reduction.op
                            || OSC_RDMA_OP_BXOR == reduction.op;
    return ucp_ops[reduction.op].exists && (is_native || !is_bitwise)
           && (OSC_RDMA_OP_REPLACE == reduction.op
               || osc_rdma_element_is_integer(reduction.element));
}

static void finish(osc_rdma_work_t *work, ucs_status_t status)
{
    if (OPAL_UNLIKELY(UCS_OK != status) && !osc_rdma_ompi_is_tearing_down()) {
        osc_rdma_abort("UCX failed to reach rank %d: %s", work->rank, ucs_status_string(status));
    }
    work->done(work);
}

static void on_completion(void *request, ucs_status_t status, void *work)
{
    ucp_request_free(request);
    finish(work, status);
}

/* UCP's compare-and-swap takes the new value from where it will leave the former one. */
static ucs_status_ptr_t start_atomic(osc_rdma_work_t *work, ucp_request_param_t *parameters)
{
    const bool compares = OSC_RDMA_OP_COMPARE_SWAP == work->op;
    parameters->op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    parameters->datatype = ucp_dt_make_contig(work->bytes);
    parameters->reply_buffer = memcpy(work->local, work->operands, work->bytes);
    return ucp_atomic_op_nbx(work->connection, ucp_ops[work->op].op,
                             work->operands + (compares ? work->bytes : 0), 1, work->address,
                             work->key, parameters);
}

static ucs_status_ptr_t start(osc_rdma_work_t *work)
{
    ucp_request_param_t parameters
        = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
           .cb.send = on_completion,
           .user_data = work};
    switch (work->kind) {
    case OSC_RDMA_WORK_PUT:
        return ucp_put_nbx(work->connection, work->local, work->bytes, work->address, work->key,
                           &parameters);
    case OSC_RDMA_WORK_GET:
        return ucp_get_nbx(work->connection, work->local, work->bytes, work->address, work->key,
                           &parameters);
    case OSC_RDMA_WORK_ATOMIC:
        return start_atomic(work, &parameters);
    default:
        return ucp_worker_flush_nbx(worker, &parameters);
    }
}

static int post(OSC_RDMA_UNUSED osc_rdma_device_t *device, osc_rdma_work_t *work)
{
    osc_rdma_thread_lock(&lock);
    ucs_status_ptr_t request = start(work);
    osc_rdma_thread_unlock(&lock);
    if (!UCS_PTR_IS_PTR(request)) {
        finish(work, UCS_PTR_STATUS(request));
    }
    return OMPI_SUCCESS;
}

static osc_rdma_registration_t *register_memory(OSC_RDMA_UNUSED osc_rdma_device_t *device,
                                                osc_rdma_extent_t memory,
                                                OSC_RDMA_UNUSED bool for_peers,
                                                OSC_RDMA_UNUSED bool is_written)
{
    /* A window may start at MPI_BOTTOM, which UCP would take for a wish to allocate. */
    const size_t skipped
        = 0 == memory.base ? osc_rdma_min(memory.size - 1, osc_rdma_page_bytes()) : 0;
    const ucp_mem_map_params_t parameters
        = {.field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
           .address = (void *) (memory.base + skipped),
           .length = memory.size - skipped};
    ucp_mem_h handle = NULL;
    osc_rdma_thread_lock(&lock);
    const ucs_status_t status = ucp_mem_map(context, &parameters, &handle);
    osc_rdma_thread_unlock(&lock);
    return UCS_OK == status ? (osc_rdma_registration_t *) handle : NULL;
}

static void deregister(OSC_RDMA_UNUSED osc_rdma_device_t *device,
                       osc_rdma_registration_t *registration)
{
    osc_rdma_thread_lock(&lock);
    (void) ucp_mem_unmap(context, (ucp_mem_h) registration);
    osc_rdma_thread_unlock(&lock);
}

static size_t pack_key(OSC_RDMA_UNUSED osc_rdma_device_t *device,
                       osc_rdma_registration_t *registration, void *key, size_t room)
{
    void *packed = NULL;
    size_t bytes = 0;
    osc_rdma_thread_lock(&lock);
    const ucs_status_t status = ucp_rkey_pack(context, (ucp_mem_h) registration, &packed, &bytes);
    osc_rdma_thread_unlock(&lock);
    if (UCS_OK != status) {
        return SIZE_MAX / 2;
    }
    if (bytes <= room) {
        memcpy(key, packed, bytes);
    }
    ucp_rkey_buffer_release(packed);
    return bytes;
}

static void *connect_to(OSC_RDMA_UNUSED osc_rdma_device_t *device,
                        OSC_RDMA_UNUSED ompi_group_t *group, OSC_RDMA_UNUSED int rank,
                        const void *address, size_t address_bytes)
{
    const ucp_ep_params_t parameters
        = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS, .address = address};
    void *known = NULL;
    ucp_ep_h endpoint = NULL;
    osc_rdma_thread_lock(&lock);
    if (OPAL_SUCCESS != opal_hash_table_get_value_ptr(&endpoints, address, address_bytes, &known)
        && UCS_OK == ucp_ep_create(worker, &parameters, &endpoint)) {
        (void) opal_hash_table_set_value_ptr(&endpoints, address, address_bytes, known = endpoint);
    }
    osc_rdma_thread_unlock(&lock);
    return known;
}

static void *open_key(OSC_RDMA_UNUSED osc_rdma_device_t *device, void *connection,
                      const void *packed)
{
    ucp_rkey_h key = NULL;
    osc_rdma_thread_lock(&lock);
    const ucs_status_t status = ucp_ep_rkey_unpack(connection, packed, &key);
    osc_rdma_thread_unlock(&lock);
    if (UCS_OK != status) {
        osc_rdma_abort("UCX cannot use a peer's memory key: %s", ucs_status_string(status));
    }
    return key;
}

static void close_key(OSC_RDMA_UNUSED osc_rdma_device_t *device, void *key)
{
    osc_rdma_thread_lock(&lock);
    ucp_rkey_destroy(key);
    osc_rdma_thread_unlock(&lock);
}

static int poll_worker(void)
{
    if (!osc_rdma_thread_trylock(&lock)) {
        return 0;
    }
    const unsigned events = ucp_worker_progress(worker);
    osc_rdma_thread_unlock(&lock);
    return (int) events;
}

static void poll_device(OSC_RDMA_UNUSED osc_rdma_device_t *device)
{
    (void) poll_worker();
}

static int progress(void)
{
    static _Thread_local unsigned idle_turns;
    return 0 != OSC_RDMA_PEEK(&users) || 0 == ++idle_turns % IDLE_TURNS_PER_POLL ? poll_worker()
                                                                                 : 0;
}

static void count_user(OSC_RDMA_UNUSED osc_rdma_device_t *device, int change)
{
    osc_rdma_thread_add(&users, change);
}

/* UCP does not say whether it emulates RMA, but it does list the resources that its settings allow.
 */
static bool uses_any_of(const osc_rdma_uct_nics_t *nics)
{
    char *text = NULL;
    size_t length = 0;
    bool found = false;
    FILE *stream = open_memstream(&text, &length);
    if (NULL != stream) {
        ucp_context_print_info(context, stream);
        (void) fclose(stream);
    }
    for (size_t i = 0; i < nics->count && NULL != text; i++) {
        found |= NULL != strstr(text, nics->names[i]);
    }
    free(text);
    return found;
}

/* Left to itself each worker guesses the mode, and a CPU's atomics are not atomic with a NIC's. */
static ucs_status_t make_context(const char *atomic_mode)
{
    const ucp_params_t parameters
        = {.field_mask = UCP_PARAM_FIELD_FEATURES,
           .features = UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64};
    ucp_config_t *config = NULL;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (UCS_OK == status) {
        status = ucp_config_modify(config, "ATOMIC_MODE", atomic_mode);
        status = UCS_OK == status ? ucp_init(&parameters, config, &context) : status;
        ucp_config_release(config);
    }
    return status;
}

static bool registers_accelerators(void)
{
    ucp_context_attr_t attributes = {.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES};
    return is_native && UCS_OK == ucp_context_query(context, &attributes)
           && 0 != (attributes.memory_types & ~UCS_BIT(UCS_MEMORY_TYPE_HOST));
}

static ucs_status_t make_worker(void)
{
    const ucp_worker_params_t parameters = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                            .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    size_t address_bytes = 0;
    ucs_status_t status = ucp_worker_create(context, &parameters, &worker);
    status
        = UCS_OK == status ? ucp_worker_get_address(worker, &own_address, &address_bytes) : status;
    if (UCS_OK != status) {
        return status;
    }
    the_device = (osc_rdma_device_t){
        .driver = {post, has_atomic, register_memory, deregister, pack_key, connect_to, open_key,
                   close_key, poll_device, count_user},
        .name = "UCX",
        .signature = is_native ? 2 : 4, /* a BTL's is odd */
        .address = own_address,
        .address_bytes = address_bytes,
        .has_atomics = true,
        .has_32_bit_atomics = true,
        .needs_keys = true,
        .reaches_accelerator = registers_accelerators(),
        .get_limit = LARGEST_TRANSFER,
        .put_limit = LARGEST_TRANSFER,
        .get_alignment = 1,
    };
    OBJ_CONSTRUCT(&endpoints, opal_hash_table_t);
    (void) opal_hash_table_init(&endpoints, 64);
    (void) opal_progress_register(progress);
    return UCS_OK;
}

static void drop_context(void)
{
    if (NULL != worker) {
        ucp_worker_destroy(worker);
    }
    if (NULL != context) {
        ucp_cleanup(context);
    }
    worker = NULL;
    context = NULL;
}

static void look_for_nic(void)
{
    const osc_rdma_uct_nics_t nics = osc_rdma_uct_survey();
    is_native = 0 != nics.count && UCS_OK == make_context("device") && uses_any_of(&nics);
    if (!is_native) {
        drop_context();
    }
}

static bool bring_up(bool emulated, osc_rdma_reason_t *reason)
{
    /* Only then is it known that UCX works between these nodes, and that the site wants it. */
    if (!emulated && !osc_rdma_ompi_pml_is("ucx")) {
        return osc_rdma_because(reason, "UCX is tried only under pml/ucx");
    }
    if (!tried) {
        osc_rdma_plug_standard_descriptors();
        look_for_nic();
        tried = true;
    }
    if (!is_native && !emulated) {
        return osc_rdma_because(reason,
                                "UCX has no NIC with RDMA and atomics, and would emulate one");
    }
    ucs_status_t status = NULL == context ? make_context(is_native ? "device" : "cpu") : UCS_OK;
    status = UCS_OK == status && NULL == worker ? make_worker() : status;
    if (UCS_OK != status) {
        drop_context();
    }
    return UCS_OK == status
           || osc_rdma_because(reason, "UCX does not start: %s", ucs_status_string(status));
}

osc_rdma_device_t *osc_rdma_ucp_device(bool emulated, osc_rdma_reason_t *reason)
{
    osc_rdma_thread_lock(&lock);
    const bool is_up = bring_up(emulated, reason);
    osc_rdma_thread_unlock(&lock);
    return is_up ? &the_device : NULL;
}

void osc_rdma_ucp_finalize(void)
{
    if (NULL != worker) {
        (void) opal_progress_unregister(progress);
        ucp_worker_release_address(worker, own_address);
        OBJ_DESTRUCT(&endpoints);
    }
    drop_context();
    tried = false;
}

#else

osc_rdma_device_t *osc_rdma_ucp_device(OSC_RDMA_UNUSED bool emulated, osc_rdma_reason_t *reason)
{
    (void) osc_rdma_because(reason, "this osc-rdma was built without UCX");
    return NULL;
}

void osc_rdma_ucp_finalize(void)
{
}

#endif
