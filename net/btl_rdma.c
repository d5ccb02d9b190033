/* SPDX-License-Identifier: BSD-3-Clause */
/* A BTL with put and get, as a device. */
#include "compat/btl.h"
#include "compat/runtime.h"
#include "common/settings.h"
#include "common/thread_lock.h"
#include "common/words.h"
#include "net/device.h"
#include "ompi/mca/bml/base/base.h"
#include "opal/mca/btl/base/base.h"

#include <stdio.h>

enum { LARGEST_TRANSFER = 1 << 30, DONE_WITH_NO_CALLBACK = 1 };

typedef mca_btl_base_registration_handle_t handle_t;

typedef struct btl_device {
    osc_rdma_device_t super;
    struct btl_device *next;
    mca_btl_base_module_t *btl;
    /* The flags cannot say that an op exists for some types only, so we learn that from refusals.
     */
    unsigned refused_ops[2][2]; /* one bit for each op, by whether it is float and 64-bit */
} btl_device_t;

/* For each op, what a BTL calls it and the flag that says that it has it. The logical ones are left
 * out: btl/ugni, which alone claims them, does them bit by bit. */
static const struct {
    mca_btl_base_atomic_op_t op;
    uint32_t flag;
} btl_ops[OSC_RDMA_OPS] = {
    [OSC_RDMA_OP_SUM] = {MCA_BTL_ATOMIC_ADD, MCA_BTL_ATOMIC_SUPPORTS_ADD},
    [OSC_RDMA_OP_REPLACE] = {MCA_BTL_ATOMIC_SWAP, MCA_BTL_ATOMIC_SUPPORTS_SWAP},
    [OSC_RDMA_OP_BAND] = {MCA_BTL_ATOMIC_AND, MCA_BTL_ATOMIC_SUPPORTS_AND},
    [OSC_RDMA_OP_BOR] = {MCA_BTL_ATOMIC_OR, MCA_BTL_ATOMIC_SUPPORTS_OR},
    [OSC_RDMA_OP_BXOR] = {MCA_BTL_ATOMIC_XOR, MCA_BTL_ATOMIC_SUPPORTS_XOR},
    [OSC_RDMA_OP_MIN] = {MCA_BTL_ATOMIC_MIN, MCA_BTL_ATOMIC_SUPPORTS_MIN},
    [OSC_RDMA_OP_MAX] = {MCA_BTL_ATOMIC_MAX, MCA_BTL_ATOMIC_SUPPORTS_MAX},
};

static btl_device_t *devices;
static osc_rdma_thread_lock_t devices_lock;

static mca_btl_base_module_t *btl_of(const osc_rdma_device_t *device)
{
    return ((const btl_device_t *) device)->btl;
}

static const char *name_of(const mca_btl_base_module_t *btl)
{
    return btl->btl_component->btl_version.mca_component_name;
}

static unsigned *refused_ops(const osc_rdma_device_t *device, bool is_float, size_t size)
{
    return &((btl_device_t *) device)->refused_ops[is_float][8 == size];
}

static bool has_atomic(const osc_rdma_device_t *device, osc_rdma_reduction_t reduction)
{
    const uint32_t flags = btl_of(device)->btl_atomic_flags;
    const osc_rdma_op_t op = reduction.op;
    const bool is_float = OSC_RDMA_FLOAT == reduction.element->number && OSC_RDMA_OP_REPLACE != op;
    if (0 == (flags & btl_ops[op].flag)
        || 0 != (OSC_RDMA_PEEK(refused_ops(device, is_float, reduction.element->size)) >> op & 1)) {
        return false;
    }
    if (OSC_RDMA_OP_MIN == op || OSC_RDMA_OP_MAX == op) { /* a BTL compares with a sign */
        return OSC_RDMA_SIGNED == reduction.element->number
               || (is_float && 0 != (flags & MCA_BTL_ATOMIC_SUPPORTS_FLOAT));
    }
    return OSC_RDMA_OP_REPLACE == op || osc_rdma_element_is_integer(reduction.element)
           || (is_float && 0 != (flags & MCA_BTL_ATOMIC_SUPPORTS_FLOAT));
}

static void on_completion(mca_btl_base_module_t *btl,
                          OSC_RDMA_UNUSED struct mca_btl_base_endpoint_t *endpoint,
                          OSC_RDMA_UNUSED void *local, OSC_RDMA_UNUSED handle_t *handle,
                          void *context, OSC_RDMA_UNUSED void *data, int status)
{
    osc_rdma_work_t *work = context;
    /* btl/uct passes on a status that it has never set. */
    if (OPAL_UNLIKELY(OPAL_SUCCESS != status) && 0 != strcmp(name_of(btl), "uct")
        && !osc_rdma_ompi_is_tearing_down()) {
        osc_rdma_abort("btl/%s failed to reach rank %d (error %d)", name_of(btl), work->rank,
                       status);
    }
    work->done(work);
}

static uint64_t word_from(const char *bytes, size_t size)
{
    uint64_t wide;
    uint32_t narrow;
    memcpy(&wide, bytes, sizeof wide);
    memcpy(&narrow, bytes, sizeof narrow);
    return sizeof wide == size ? wide : narrow;
}

/* It fetches even if nobody wants the value: libfabric 1.17's shm provider corrupts its queues when
 * the two kinds overlap. */
static int start_atomic(mca_btl_base_module_t *btl, osc_rdma_work_t *work)
{
    const uint64_t operand = word_from(work->operands, work->bytes);
    const int flags = (4 == work->bytes ? MCA_BTL_ATOMIC_FLAG_32BIT : 0)
                      | (work->is_float ? MCA_BTL_ATOMIC_FLAG_FLOAT : 0);
    if (OSC_RDMA_OP_COMPARE_SWAP == work->op) {
        return btl->btl_atomic_cswap(btl, work->connection, work->local, work->address,
                                     (handle_t *) work->registration, work->key,
                                     word_from(work->operands + work->bytes, work->bytes), operand,
                                     flags, MCA_BTL_NO_ORDER, on_completion, work, NULL);
    }
    return btl->btl_atomic_fop(btl, work->connection, work->local, work->address,
                               (handle_t *) work->registration, work->key, btl_ops[work->op].op,
                               operand, flags, MCA_BTL_NO_ORDER, on_completion, work, NULL);
}

static int start(mca_btl_base_module_t *btl, osc_rdma_work_t *work)
{
    if (OSC_RDMA_WORK_ATOMIC == work->kind) {
        return start_atomic(btl, work);
    }
    if (OSC_RDMA_WORK_FLUSH == work->kind) {
        /* For one endpoint, btl/uct takes "no resources" to mean that the flush is over. */
        const int status = btl->btl_flush(btl, NULL);
        return OPAL_SUCCESS == status ? DONE_WITH_NO_CALLBACK : status;
    }
    return (OSC_RDMA_WORK_PUT == work->kind ? btl->btl_put : btl->btl_get)(
        btl, work->connection, work->local, work->address, (handle_t *) work->registration,
        work->key, work->bytes, 0, MCA_BTL_NO_ORDER, on_completion, work, NULL);
}

/* Locks and loops are built on the others. */
static bool is_optional(const osc_rdma_work_t *work)
{
    return OSC_RDMA_WORK_ATOMIC == work->kind && OSC_RDMA_OP_COMPARE_SWAP != work->op
           && !(OSC_RDMA_OP_SUM == work->op && 8 == work->bytes && !work->is_float);
}

static int post(osc_rdma_device_t *device, osc_rdma_work_t *work)
{
    const int status = start(btl_of(device), work);
    if (DONE_WITH_NO_CALLBACK == status) {
        work->done(work);
    }
    if (OPAL_LIKELY(OPAL_SUCCESS == status || DONE_WITH_NO_CALLBACK == status)) {
        return OMPI_SUCCESS;
    }
    if (OPAL_ERR_OUT_OF_RESOURCE == status || OPAL_ERR_TEMP_OUT_OF_RESOURCE == status
        || OPAL_ERR_RESOURCE_BUSY == status) {
        return OMPI_ERR_OUT_OF_RESOURCE;
    }
    if ((OPAL_ERR_NOT_AVAILABLE != status && OPAL_ERR_NOT_SUPPORTED != status)
        || !is_optional(work)) {
        osc_rdma_abort("%s refused an operation on rank %d (error %d)", device->name, work->rank,
                       status);
    }
    __atomic_or_fetch(refused_ops(device, work->is_float, work->bytes), 1U << work->op,
                      __ATOMIC_RELAXED);
    return OMPI_ERR_NOT_SUPPORTED;
}

static osc_rdma_registration_t *register_memory(osc_rdma_device_t *device, osc_rdma_extent_t memory,
                                                bool for_peers, bool is_written)
{
    mca_btl_base_module_t *btl = btl_of(device);
    const uint32_t access = for_peers    ? MCA_BTL_REG_FLAG_ACCESS_ANY
                            : is_written ? MCA_BTL_REG_FLAG_LOCAL_WRITE
                                         : 0;
    return (osc_rdma_registration_t *) btl->btl_register_mem(
        btl, MCA_BTL_ENDPOINT_ANY, (void *) memory.base, memory.size, access);
}

static void deregister(osc_rdma_device_t *device, osc_rdma_registration_t *registration)
{
    (void) btl_of(device)->btl_deregister_mem(btl_of(device), (handle_t *) registration);
}

static size_t pack_key(osc_rdma_device_t *device, osc_rdma_registration_t *registration, void *key,
                       size_t room)
{
    const size_t bytes = btl_of(device)->btl_registration_handle_size;
    if (bytes <= room) {
        memcpy(key, registration, bytes);
    }
    return osc_rdma_max(bytes, 1);
}

static void *endpoint_of(mca_btl_base_module_t *btl, ompi_group_t *group, int rank)
{
    mca_bml_base_endpoint_t *all = mca_bml_base_get_endpoint(ompi_group_peer_lookup(group, rank));
    const mca_bml_base_btl_t *ours
        = NULL != all ? mca_bml_base_btl_array_find(&all->btl_rdma, btl) : NULL;
    return NULL != ours ? ours->btl_endpoint : NULL;
}

static void *connect_to(osc_rdma_device_t *device, ompi_group_t *group, int rank,
                        OSC_RDMA_UNUSED const void *address, OSC_RDMA_UNUSED size_t address_bytes)
{
    return endpoint_of(btl_of(device), group, rank);
}

static void poll_btl(osc_rdma_device_t *device)
{
    (void) btl_of(device)->btl_component->btl_progress();
}

static size_t limit_of(size_t limit)
{
    return 0 == limit ? LARGEST_TRANSFER : osc_rdma_min(limit, LARGEST_TRANSFER);
}

/* One that puts only whole words could not write a byte without rewriting its neighbours. */
static bool moves_data(const mca_btl_base_module_t *btl)
{
    return MCA_BTL_FLAGS_RDMA == (btl->btl_flags & MCA_BTL_FLAGS_RDMA) && NULL != btl->btl_put
           && NULL != btl->btl_get
           && (osc_rdma_ompi_completes_remotely(btl) || NULL != btl->btl_flush)
           && btl->btl_registration_handle_size <= OSC_RDMA_LARGEST_KEY
           && btl->btl_put_alignment <= 1
           && btl->btl_get_alignment <= OSC_RDMA_LARGEST_GET_ALIGNMENT
           && limit_of(btl->btl_put_limit) >= sizeof(uint64_t)
           && limit_of(btl->btl_get_limit) >= 8 * osc_rdma_max(btl->btl_get_alignment, 1);
}

/* The software transports of btl/uct claim more than they have, so believe only what the flags, the
 * atomic flags and the function table all agree on. */
static bool has_atomics(const mca_btl_base_module_t *btl)
{
    const uint32_t needed = MCA_BTL_ATOMIC_SUPPORTS_ADD | MCA_BTL_ATOMIC_SUPPORTS_CSWAP;
    return 0 != (btl->btl_flags & MCA_BTL_FLAGS_ATOMIC_FOPS)
           && needed == (btl->btl_atomic_flags & needed) && NULL != btl->btl_atomic_fop
           && NULL != btl->btl_atomic_cswap;
}

/* FNV-1a, over what ranks must agree on. */
static uint64_t signature_of(const mca_btl_base_module_t *btl)
{
    const uint64_t prime = UINT64_C(0x100000001b3);
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *letter = name_of(btl); '\0' != *letter; letter++) {
        hash = (hash ^ (uint8_t) *letter) * prime;
    }
    hash = (hash ^ btl->btl_atomic_flags) * prime;
    hash = (hash ^ btl->btl_registration_handle_size) * prime;
    return (hash ^ btl->btl_get_alignment) * prime | 1;
}

static btl_device_t *new_device(mca_btl_base_module_t *btl)
{
    btl_device_t *device = calloc(1, sizeof *device);
    if (NULL == device) {
        return NULL;
    }
    const size_t alignment = osc_rdma_max(btl->btl_get_alignment, 1);
    device->btl = btl;
    device->super = (osc_rdma_device_t){
        .driver = {.post = post,
                   .has_atomic = has_atomic,
                   .register_memory = register_memory,
                   .deregister = deregister,
                   .pack_key = pack_key,
                   .connect = connect_to,
                   .poll = NULL != btl->btl_component->btl_progress ? poll_btl : NULL},
        .signature = signature_of(btl),
        .has_atomics = has_atomics(btl),
        .has_32_bit_atomics = 0 != (btl->btl_atomic_flags & MCA_BTL_ATOMIC_SUPPORTS_32BIT),
        .completes_remotely = osc_rdma_ompi_completes_remotely(btl),
        .needs_keys = NULL != btl->btl_register_mem,
        .registers_local = NULL != btl->btl_register_mem,
        .reaches_accelerator = osc_rdma_ompi_reaches_accelerator(btl),
        .get_limit = OPAL_DOWN_ALIGN(limit_of(btl->btl_get_limit), alignment, size_t),
        .put_limit = limit_of(btl->btl_put_limit),
        .get_alignment = alignment,
    };
    (void) snprintf(device->super.name, sizeof device->super.name, "btl/%.24s", name_of(btl));
    return device;
}

static osc_rdma_device_t *device_of(mca_btl_base_module_t *btl)
{
    osc_rdma_thread_lock(&devices_lock);
    btl_device_t *device = devices;
    while (NULL != device && device->btl != btl) {
        device = device->next;
    }
    if (NULL == device && NULL != (device = new_device(btl))) {
        device->next = devices;
        devices = device;
    }
    osc_rdma_thread_unlock(&devices_lock);
    return NULL != device ? &device->super : NULL;
}

/* Asking about a rank connects to it, so a trusted BTL is only asked about the next one. */
static bool reaches_all(mca_btl_base_module_t *btl, ompi_group_t *group, bool trusted)
{
    const int size = ompi_group_size(group);
    for (int i = 0; i < (trusted && size > 2 ? 2 : size); i++) {
        if (NULL
            == endpoint_of(btl, group, (int) (((int64_t) ompi_group_rank(group) + i) % size))) {
            return false;
        }
    }
    return true;
}

/* Without atomics btl/uct is on shared memory, though it claims to reach every rank. */
static bool reaches_another_node(mca_btl_base_module_t *btl, ompi_group_t *group)
{
    static const char *const local_only[] = {"self", "sm", "vader", "smcuda", "uct"};
    unsigned is_local_only;
    (void) osc_rdma_read_words(name_of(btl), local_only, OSC_RDMA_LENGTH(local_only),
                               &is_local_only);
    for (int i = 1, size = ompi_group_size(group); i < size && !is_local_only; i++) {
        const int rank = (int) (((int64_t) ompi_group_rank(group) + i) % size);
        if (!osc_rdma_ompi_is_local(group, rank) && NULL != endpoint_of(btl, group, rank)) {
            return true;
        }
    }
    return false;
}

/* Among the BTLs of this name, or of any name if it is NULL. */
static osc_rdma_device_t *find_named(const char *name, size_t length, ompi_group_t *group,
                                     bool atomics, bool for_accelerator)
{
    mca_btl_base_selected_module_t *item;
    OPAL_LIST_FOREACH (item, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t) {
        mca_btl_base_module_t *btl = item->btl_module;
        if ((NULL == name || osc_rdma_word_is(name, length, name_of(btl))) && moves_data(btl)
            && (!for_accelerator || osc_rdma_ompi_reaches_accelerator(btl))
            && (atomics ? has_atomics(btl) && reaches_all(btl, group, NULL != name)
                        : reaches_another_node(btl, group))) {
            return device_of(btl);
        }
    }
    return NULL;
}

osc_rdma_device_t *osc_rdma_btl_device(ompi_group_t *group, bool atomics, bool for_accelerator)
{
    if (!osc_rdma_ompi_btls_ready()) {
        return NULL;
    }
    osc_rdma_device_t *device = NULL;
    const char *list = NULL != osc_rdma_settings.btls ? osc_rdma_settings.btls : "";
    const char *name;
    size_t length;
    do {
        name = osc_rdma_next_word(&list, &length);
        device = find_named(name, length, group, atomics, for_accelerator);
    } while (NULL == device && NULL != name);
    return device;
}

bool osc_rdma_btl_is_known(const char *name, size_t length)
{
    static const char *const usual[] = {"ofi", "uct", "ugni",  "openib", "ucp",   "self",
                                        "tcp", "sm",  "vader", "smcuda", "usnic", "portals4"};
    bool known = false;
    for (size_t i = 0; i < OSC_RDMA_LENGTH(usual); i++) {
        known |= osc_rdma_word_is(name, length, usual[i]);
    }
    mca_base_component_list_item_t *item;
    OPAL_LIST_FOREACH (item, &opal_btl_base_framework.framework_components,
                       mca_base_component_list_item_t) {
        known |= osc_rdma_word_is(name, length, item->cli_component->mca_component_name);
    }
    return known;
}

void osc_rdma_btl_devices_finalize(void)
{
    while (NULL != devices) {
        btl_device_t *device = devices;
        devices = device->next;
        free(device);
    }
}
