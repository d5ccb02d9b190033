/* SPDX-License-Identifier: BSD-3-Clause */
/* A window on a device: registering it, connecting its peers, and flushing them. */
#include "compat/accelerator.h"
#include "compat/runtime.h"
#include "engine/batch.h"
#include "engine/engine.h"
#include "protocol/lock.h"
#include "protocol/signal.h"

/* The key of the window, that of the control block, and the device's address follow it. */
typedef struct {
    uint64_t signature;
    uint64_t base, control;
    uint64_t device_bytes;
} address_t;

static osc_rdma_nic_iface_t *iface_of(const osc_rdma_iface_t *iface)
{
    return (osc_rdma_nic_iface_t *) iface;
}

static osc_rdma_device_t *device_of(const osc_rdma_iface_t *iface)
{
    return iface_of(iface)->nic->device;
}

/* Tickets keep a thread from waiting on what other threads issue meanwhile. */
static size_t unfinished(osc_rdma_nic_iface_t *iface, const osc_rdma_nic_endpoint_t *endpoint,
                         osc_rdma_scope_t scope, uint64_t ticket)
{
    if (opal_list_is_empty(&iface->in_flight)
        || OSC_RDMA_CONTAINER(opal_list_get_first(&iface->in_flight), osc_rdma_transfer_t,
                              in_flight)
                   ->ticket
               > ticket) {
        return 0;
    }
    if (OSC_RDMA_LOCAL == scope) {
        return NULL != endpoint ? endpoint->using_buffers : iface->using_buffers;
    }
    return NULL != endpoint ? endpoint->in_flight : opal_list_get_size(&iface->in_flight);
}

/* A NIC may hold anything back until it is polled, so only what has arrived counts as sent. */
static void flush(osc_rdma_nic_iface_t *iface, const osc_rdma_nic_endpoint_t *endpoint,
                  osc_rdma_scope_t scope)
{
    osc_rdma_nic_t *nic = iface->nic;
    osc_rdma_wait_t wait = osc_rdma_wait(
        iface->super.context, NULL != endpoint ? "network operations on" : "network operations",
        NULL != endpoint ? endpoint->super.peer->rank : -1);
    osc_rdma_thread_lock(&nic->lock);
    const uint64_t ticket = iface->tickets;
    if (OSC_RDMA_LOCAL != scope && NULL != nic->open_put.transfer
        && iface == nic->open_put.transfer->endpoint->iface) {
        osc_rdma_open_put_post(nic);
    }
    osc_rdma_batches_flush(iface, endpoint, scope);
    iface->accumulated_since_flush = false;
    while (0 != (wait.outstanding = unfinished(iface, endpoint, scope, ticket))) {
        osc_rdma_nic_wait(nic, &wait);
    }
    const uint64_t last_put = NULL != endpoint ? endpoint->last_put : iface->last_put;
    while (OSC_RDMA_LOCAL != scope && !osc_rdma_put_has_arrived(nic, last_put)) {
        osc_rdma_nic_wait(nic, &wait);
    }
    osc_rdma_thread_unlock(&nic->lock);
}

void osc_rdma_engine_flush(osc_rdma_iface_t *iface, osc_rdma_scope_t scope)
{
    flush(iface_of(iface), NULL, scope);
}

static void flush_endpoint(osc_rdma_endpoint_t *super, osc_rdma_scope_t scope)
{
    flush(osc_rdma_nic_endpoint(super)->iface, osc_rdma_nic_endpoint(super), scope);
}

static void disconnect(osc_rdma_endpoint_t *super)
{
    osc_rdma_nic_endpoint_t *endpoint = osc_rdma_nic_endpoint(super);
    osc_rdma_device_t *device = endpoint->iface->nic->device;
    void *keys[] = {endpoint->data_key, endpoint->control_key};
    assert(
        endpoint->iface->nic->abandoned
        || (0 == endpoint->in_flight && NULL == endpoint->gets && NULL == endpoint->accumulates));
    for (size_t i = 0; i < OSC_RDMA_LENGTH(keys) && NULL != device->driver.close_key; i++) {
        if (NULL != keys[i]) {
            device->driver.close_key(device, keys[i]);
        }
    }
    free(endpoint);
}

static const osc_rdma_endpoint_ops_t endpoint_ops = {
    .put = osc_rdma_nic_put,
    .get = osc_rdma_nic_get,
    .accumulate = osc_rdma_nic_accumulate,
    .flush = flush_endpoint,
    .lock = osc_rdma_lock_by_atomics,
    .unlock = osc_rdma_unlock_by_atomics,
    .notify = osc_rdma_notify_by_atomics,
    .control = osc_rdma_nic_control,
    .sync_regions = osc_rdma_nic_sync_regions,
    .disconnect = disconnect,
    .requests_await_arrival = true,
};

static const char *part_of(const osc_rdma_iface_t *iface, const address_t *address, size_t index)
{
    return (const char *) (address + 1) + index * iface->key_bytes;
}

static void *connection_to(const osc_rdma_iface_t *iface, int rank)
{
    const address_t *address = osc_rdma_peer_address(iface->context, rank);
    osc_rdma_device_t *device = device_of(iface);
    return address->signature == device->signature
               ? device->driver.connect(device, iface->context->group, rank,
                                        part_of(iface, address, 2), address->device_bytes)
               : NULL;
}

static void *open_key(const osc_rdma_nic_endpoint_t *endpoint, const char *packed)
{
    osc_rdma_device_t *device = endpoint->iface->nic->device;
    if (!device->needs_keys) {
        return NULL;
    }
    return NULL != device->driver.open_key
               ? device->driver.open_key(device, endpoint->connection, packed)
               : (void *) packed;
}

osc_rdma_endpoint_t *osc_rdma_engine_connect(osc_rdma_iface_t *iface, osc_rdma_peer_t *peer)
{
    const address_t *address = osc_rdma_peer_address(iface->context, peer->rank);
    osc_rdma_nic_endpoint_t *endpoint = malloc(sizeof *endpoint);
    if (NULL == endpoint) {
        return NULL;
    }
    *endpoint = (osc_rdma_nic_endpoint_t){.super = {&endpoint_ops, peer},
                                          .iface = iface_of(iface),
                                          .connection = connection_to(iface, peer->rank),
                                          .base = address->base,
                                          .control = address->control,
                                          .had_it_alone = true};
    if (NULL == endpoint->connection) {
        osc_rdma_abort("%s does not reach rank %d; take it out of osc_rdma_btls or osc_rdma_paths",
                       iface->device, peer->rank);
    }
    if (0 != peer->size) {
        endpoint->data_key = open_key(endpoint, part_of(iface, address, 0));
    }
    if (iface->context->nic_atomics) {
        endpoint->control_key = open_key(endpoint, part_of(iface, address, 1));
    }
    return &endpoint->super;
}

unsigned osc_rdma_engine_reach(const osc_rdma_iface_t *iface, osc_rdma_place_t place)
{
    if (iface->context->nic_atomics) {
        return OSC_RDMA_DATA | OSC_RDMA_ATOMICS;
    }
    return OSC_RDMA_OTHER_NODES == place.distance
                   && (place.rank < 0 || NULL != connection_to(iface, place.rank))
               ? OSC_RDMA_DATA
               : 0;
}

/* Registers a little more than asked, so that aligned reads can reach every byte. */
static bool register_for_peers(const osc_rdma_iface_t *iface, osc_rdma_extent_t extent,
                               osc_rdma_registration_t **registration)
{
    osc_rdma_device_t *device = device_of(iface);
    const size_t unit = osc_rdma_max(device->get_alignment, sizeof(uint64_t));
    const uint64_t low = OPAL_DOWN_ALIGN(extent.base, unit, uint64_t);
    const uint64_t high = OPAL_ALIGN(extent.base + extent.size, unit, uint64_t);
    return !device->needs_keys || 0 == extent.size
           || NULL
                  != (*registration = device->driver.register_memory(
                          device, (osc_rdma_extent_t){low, high - low}, true, true));
}

/* Returns its length, having written it if there is room. */
static size_t pack_key(const osc_rdma_iface_t *iface, osc_rdma_registration_t *registration,
                       void *key, size_t room)
{
    osc_rdma_device_t *device = device_of(iface);
    return NULL != registration ? device->driver.pack_key(device, registration, key, room) : 0;
}

void osc_rdma_engine_withdraw(osc_rdma_iface_t *iface, osc_rdma_registration_t *registration)
{
    if (NULL != registration) {
        device_of(iface)->driver.deregister(device_of(iface), registration);
    }
}

bool osc_rdma_engine_expose(osc_rdma_iface_t *iface, osc_rdma_extent_t extent,
                            osc_rdma_registration_t **registration, void *key)
{
    memset(key, 0, iface->key_bytes);
    if ((!device_of(iface)->reaches_accelerator && osc_rdma_accelerator_owns((void *) extent.base))
        || !register_for_peers(iface, extent, registration)) {
        return false;
    }
    if (pack_key(iface, *registration, key, iface->key_bytes) > iface->key_bytes) {
        osc_rdma_engine_withdraw(iface, *registration);
        return false;
    }
    return true;
}

bool osc_rdma_engine_prepare(osc_rdma_iface_t *super, osc_rdma_reason_t *reason)
{
    osc_rdma_nic_iface_t *iface = iface_of(super);
    const osc_rdma_context_t *context = super->context;
    const osc_rdma_extent_t control
        = {(uintptr_t) context->control, context->nic_atomics ? context->control_bytes : 0};
    if (!register_for_peers(super, (osc_rdma_extent_t){(uintptr_t) context->base, context->bytes},
                            &iface->data_registration)
        || !register_for_peers(super, control, &iface->control_registration)) {
        return osc_rdma_because(reason, "%s cannot register %zu bytes", super->device,
                                context->bytes);
    }
    const size_t longest = osc_rdma_max(pack_key(super, iface->data_registration, NULL, 0),
                                        pack_key(super, iface->control_registration, NULL, 0));
    /* A key that has to be opened varies with the kind of memory, which regions may change. */
    const bool may_grow = context->dynamic && NULL != device_of(super)->driver.open_key;
    super->key_bytes
        = OPAL_ALIGN(may_grow ? osc_rdma_min(2 * longest, OSC_RDMA_LARGEST_KEY) : longest,
                     sizeof(uint64_t), size_t);
    super->address_bytes
        = sizeof(address_t) + OPAL_ALIGN(device_of(super)->address_bytes, sizeof(uint64_t), size_t);
    return longest <= OSC_RDMA_LARGEST_KEY
           || osc_rdma_because(reason, "the keys of %s are too long", super->device);
}

void osc_rdma_engine_describe(osc_rdma_iface_t *super, void *place)
{
    const osc_rdma_nic_iface_t *iface = iface_of(super);
    const osc_rdma_device_t *device = device_of(super);
    address_t *address = place;
    *address = (address_t){device->signature, (uintptr_t) super->context->base,
                           (uintptr_t) super->context->control, device->address_bytes};
    (void) pack_key(super, iface->data_registration, (char *) part_of(super, address, 0),
                    super->key_bytes);
    (void) pack_key(super, iface->control_registration, (char *) part_of(super, address, 1),
                    super->key_bytes);
    if (0 != device->address_bytes) {
        memcpy((char *) part_of(super, address, 2), device->address, device->address_bytes);
    }
}

osc_rdma_iface_t *osc_rdma_engine_open(osc_rdma_context_t *context, osc_rdma_device_t *device,
                                       osc_rdma_reason_t *reason)
{
    osc_rdma_nic_t *nic = osc_rdma_nic_of(device);
    osc_rdma_nic_iface_t *iface = NULL != nic ? calloc(1, sizeof *iface) : NULL;
    if (NULL == iface) {
        (void) osc_rdma_because(reason, "%s cannot register its staging buffers", device->name);
        return NULL;
    }
    iface->super = (osc_rdma_iface_t){
        .why = context->nic_atomics ? "one NIC has RDMA and atomics for all ranks"
                                    : "a NIC moves the data where it reaches",
        .device = device->name,
        .serves_from_progress = true,
        .waits_on_progress = NULL == device->driver.poll,
        .poll = NULL != device->driver.poll ? osc_rdma_nic_poll : NULL,
        .signature = device->signature,
    };
    iface->nic = nic;
    iface->lease = (osc_rdma_lease_t){.context = context, .kind = OSC_RDMA_ATOMICS_LEASE};
    OBJ_CONSTRUCT(&iface->in_flight, opal_list_t);
    if (NULL != device->driver.count_user) {
        device->driver.count_user(device, 1);
    }
    return &iface->super;
}

static void empty(opal_list_t *list)
{
    while (NULL != opal_list_remove_first(list)) {
    }
}

/* Teardown takes all windows at once, so nothing of the device is needed again. */
void osc_rdma_engine_stop(osc_rdma_iface_t *iface)
{
    osc_rdma_nic_t *nic = iface_of(iface)->nic;
    osc_rdma_thread_lock(&nic->lock);
    if (osc_rdma_ompi_is_tearing_down()) {
        nic->abandoned = true;
        nic->open_put.transfer = NULL;
        empty(&nic->arriving);
        empty(&nic->open_batches);
        empty(&nic->running_batches);
        (void) osc_rdma_transfers_finish(nic);
    }
    osc_rdma_thread_unlock(&nic->lock);
}

void osc_rdma_engine_close(osc_rdma_iface_t *super)
{
    osc_rdma_device_t *device = device_of(super);
    osc_rdma_engine_withdraw(super, iface_of(super)->data_registration);
    osc_rdma_engine_withdraw(super, iface_of(super)->control_registration);
    if (NULL != device->driver.count_user) {
        device->driver.count_user(device, -1);
    }
    free(super);
}
