/* The BTL's five operations: each is checked against what the module advertises, then queued. */
#include "sim.h"

#include <inttypes.h>

typedef mca_btl_base_registration_handle_t handle_t;

static int not_available(const sim_operation_t *operation, const char *why)
{
    if (sim_config.strict) {
        sim_violation("%s: %zu bytes, local %p, remote %#" PRIx64 ", atomic op %#x", why,
                      operation->size, (void *) operation->local, operation->remote,
                      (unsigned) operation->op);
    }
    SIM_COUNT(refusals, 1);
    return OPAL_ERR_NOT_AVAILABLE;
}

static int submit(sim_operation_t *operation, handle_t *local, handle_t *remote)
{
    const sim_traits_t *traits = &sim_config.traits;
    const int threshold
        = SIM_PUT == operation->kind ? traits->put_threshold : traits->get_threshold;
    if (NULL == operation->endpoint || NULL == operation->callback) {
        sim_violation("an operation without an endpoint or a callback");
    }
    if (SIM_ATOMIC != operation->kind && NULL == local && operation->size > (size_t) threshold) {
        sim_violation("%zu local bytes at %p have no handle; the threshold is %d", operation->size,
                      (void *) operation->local, threshold);
    }
    operation->callback_handle = local;
    operation->local_handle = sim_handle_read(local);
    operation->remote_handle = sim_handle_read(remote);
    return sim_queue_submit(operation);
}

static int submit_transfer(sim_operation_t *operation, handle_t *local, handle_t *remote)
{
    const sim_traits_t *traits = &sim_config.traits;
    const bool is_put = SIM_PUT == operation->kind;
    const uint64_t alignment = (uint64_t) (is_put ? traits->put_alignment : traits->get_alignment);
    if (operation->size > (size_t) (is_put ? traits->put_limit : traits->get_limit)) {
        return not_available(operation, is_put ? "put above the limit" : "get above the limit");
    }
    if (alignment > 1
        && 0 != ((uintptr_t) operation->local | operation->remote | operation->size) % alignment) {
        return not_available(operation, is_put ? "unaligned put" : "unaligned get");
    }
    return submit(operation, local, remote);
}

static int flag_of(mca_btl_base_atomic_op_t op)
{
    switch (op) {
    case MCA_BTL_ATOMIC_ADD:
        return MCA_BTL_ATOMIC_SUPPORTS_ADD;
    case MCA_BTL_ATOMIC_AND:
        return MCA_BTL_ATOMIC_SUPPORTS_AND;
    case MCA_BTL_ATOMIC_OR:
        return MCA_BTL_ATOMIC_SUPPORTS_OR;
    case MCA_BTL_ATOMIC_XOR:
        return MCA_BTL_ATOMIC_SUPPORTS_XOR;
    case MCA_BTL_ATOMIC_LAND:
        return MCA_BTL_ATOMIC_SUPPORTS_LAND;
    case MCA_BTL_ATOMIC_LOR:
        return MCA_BTL_ATOMIC_SUPPORTS_LOR;
    case MCA_BTL_ATOMIC_LXOR:
        return MCA_BTL_ATOMIC_SUPPORTS_LXOR;
    case MCA_BTL_ATOMIC_SWAP:
        return MCA_BTL_ATOMIC_SUPPORTS_SWAP;
    case MCA_BTL_ATOMIC_MIN:
        return MCA_BTL_ATOMIC_SUPPORTS_MIN;
    case MCA_BTL_ATOMIC_MAX:
        return MCA_BTL_ATOMIC_SUPPORTS_MAX;
    default:
        sim_violation("unknown atomic operation %#x", (unsigned) op);
    }
}

/* btl/ugni looks an op up by its type in a table with holes, of which its flags say nothing. */
static bool ugni_has_command(const sim_operation_t *operation)
{
    if (SIM_COMPARE_SWAP == operation->kind) {
        return true;
    }
    switch (operation->op) {
    case MCA_BTL_ATOMIC_AND:
    case MCA_BTL_ATOMIC_OR:
    case MCA_BTL_ATOMIC_XOR:
        return !operation->is_float && sizeof(uint64_t) == operation->size;
    case MCA_BTL_ATOMIC_LAND:
    case MCA_BTL_ATOMIC_LOR:
    case MCA_BTL_ATOMIC_LXOR:
        return !operation->is_float && sizeof(uint32_t) == operation->size;
    case MCA_BTL_ATOMIC_SWAP:
        return !operation->is_float;
    default:
        return true;
    }
}

static int submit_atomic(sim_operation_t *operation, handle_t *local, handle_t *remote, int flags)
{
    const bool narrow = flags & MCA_BTL_ATOMIC_FLAG_32BIT;
    operation->size = narrow ? sizeof(uint32_t) : sizeof(uint64_t);
    operation->is_float = flags & MCA_BTL_ATOMIC_FLAG_FLOAT;

    int needed = SIM_COMPARE_SWAP == operation->kind ? MCA_BTL_ATOMIC_SUPPORTS_CSWAP
                                                     : flag_of(operation->op);
    needed |= narrow ? MCA_BTL_ATOMIC_SUPPORTS_32BIT : 0;
    needed |= operation->is_float ? MCA_BTL_ATOMIC_SUPPORTS_FLOAT : 0;
    if ((sim_config.traits.atomic_flags & needed) != needed) {
        return not_available(operation, "an atomic that the NIC does not offer");
    }
    if (0 != operation->remote % operation->size) {
        return not_available(operation, "unaligned atomic");
    }
    if (sim_config.traits.ugni_commands && !ugni_has_command(operation)) {
        SIM_COUNT(refusals, 1);
        SIM_COUNT(unsupported, 1);
        return OPAL_ERR_NOT_SUPPORTED;
    }
    /* btl.h lets a NIC with floats lack some of them, and only a refusal says which. */
    if (operation->is_float && !narrow && MCA_BTL_ATOMIC_ADD == operation->op
        && !sim_config.traits.double_add) {
        SIM_COUNT(refusals, 1);
        return OPAL_ERR_NOT_AVAILABLE;
    }
    return submit(operation, local, remote);
}

/* The fields that every entry point fills from parameters of the same names. */
#define COMMON_FIELDS                                                                         \
    .endpoint = endpoint, .remote = remote_address, .callback = callback, .context = context, \
    .data = data

static int put(mca_btl_base_module_t *btl, sim_endpoint_t *endpoint, void *local_address,
               uint64_t remote_address, handle_t *local, handle_t *remote, size_t size, int flags,
               int order, mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void) btl, (void) flags, (void) order;
    sim_operation_t operation
        = {COMMON_FIELDS, .kind = SIM_PUT, .local = local_address, .size = size};
    return submit_transfer(&operation, local, remote);
}

static int get(mca_btl_base_module_t *btl, sim_endpoint_t *endpoint, void *local_address,
               uint64_t remote_address, handle_t *local, handle_t *remote, size_t size, int flags,
               int order, mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void) btl, (void) flags, (void) order;
    sim_operation_t operation
        = {COMMON_FIELDS, .kind = SIM_GET, .local = local_address, .size = size};
    return submit_transfer(&operation, local, remote);
}

static int atomic(mca_btl_base_module_t *btl, sim_endpoint_t *endpoint, uint64_t remote_address,
                  handle_t *remote, mca_btl_base_atomic_op_t op, uint64_t operand, int flags,
                  int order, mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void) btl, (void) order;
    sim_operation_t operation = {COMMON_FIELDS, .kind = SIM_ATOMIC, .op = op, .operand = operand};
    return submit_atomic(&operation, NULL, remote, flags);
}

static int fetch(mca_btl_base_module_t *btl, sim_endpoint_t *endpoint, void *local_address,
                 uint64_t remote_address, handle_t *local, handle_t *remote,
                 mca_btl_base_atomic_op_t op, uint64_t operand, int flags, int order,
                 mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void) btl, (void) order;
    sim_operation_t operation
        = {COMMON_FIELDS, .kind = SIM_FETCH, .local = local_address, .op = op, .operand = operand};
    return submit_atomic(&operation, local, remote, flags);
}

static int compare_swap(mca_btl_base_module_t *btl, sim_endpoint_t *endpoint, void *local_address,
                        uint64_t remote_address, handle_t *local, handle_t *remote,
                        uint64_t compare, uint64_t value, int flags, int order,
                        mca_btl_base_rdma_completion_fn_t callback, void *context, void *data)
{
    (void) btl, (void) order;
    sim_operation_t operation = {COMMON_FIELDS, .kind = SIM_COMPARE_SWAP, .local = local_address,
                                 .compare = compare, .operand = value};
    return submit_atomic(&operation, local, remote, flags);
}

void sim_operations_install(mca_btl_base_module_t *btl)
{
    btl->btl_put = put;
    btl->btl_get = get;
    btl->btl_atomic_op = sim_config.traits.nonfetching_atomics ? atomic : NULL;
    btl->btl_atomic_fop = fetch;
    btl->btl_atomic_cswap = compare_swap;
}
