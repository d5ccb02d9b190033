/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/nic.h"

#include "compat/accelerator.h"
#include "ompi/mca/bml/base/base.h"
#include "opal/mca/btl/base/base.h"
#include "opal/util/argv.h"
#include "path/settings.h"
#include "path/wait.h"

enum {
    SMALL_TRANSFERS = 256,
    LARGE_TRANSFERS = 32,
    WORD = 8,
    LARGEST_GET_ALIGNMENT = 64,
    LARGEST_TRANSFER = 1 << 30,
    POOL_ALIGNMENT = 4096,
    /* A software NIC copies slowly from the start of a page to a block from malloc, which lies just
     * past one: see osc_rdma_move_long(). */
    POOL_SKEW = 2048,
};

static osc_rdma_nic_t *nics;
static osc_rdma_guard_t nics_guard;

static size_t limit_of(size_t limit)
{
    return 0 == limit ? LARGEST_TRANSFER : osc_rdma_min(limit, LARGEST_TRANSFER);
}

/* The software transports of btl/uct claim more than they have, so believe only what the flags,
 * the atomic flags and the function table all agree on. */
static bool is_capable(const mca_btl_base_module_t *btl)
{
    const uint32_t flags = MCA_BTL_FLAGS_RDMA | MCA_BTL_FLAGS_ATOMIC_FOPS;
    const uint32_t atomics = MCA_BTL_ATOMIC_SUPPORTS_ADD | MCA_BTL_ATOMIC_SUPPORTS_CSWAP;
    return flags == (btl->btl_flags & flags) && atomics == (btl->btl_atomic_flags & atomics)
           && NULL != btl->btl_put && NULL != btl->btl_get && NULL != btl->btl_atomic_fop
           && NULL != btl->btl_atomic_cswap
           && (osc_rdma_host_completes_remotely(btl) || NULL != btl->btl_flush)
           && btl->btl_registration_handle_size <= MCA_BTL_REG_HANDLE_MAX_SIZE
           && btl->btl_put_alignment <= WORD && limit_of(btl->btl_put_limit) >= WORD
           && btl->btl_get_alignment <= LARGEST_GET_ALIGNMENT
           && limit_of(btl->btl_get_limit) >= 4 * osc_rdma_max(btl->btl_get_alignment, 1);
}

static const char *name_of(const mca_btl_base_module_t *btl)
{
    return btl->btl_component->btl_version.mca_component_name;
}

static struct mca_btl_base_endpoint_t *endpoint_of(mca_btl_base_module_t *btl, ompi_group_t *group,
                                                   int rank)
{
    mca_bml_base_endpoint_t *all = mca_bml_base_get_endpoint(ompi_group_peer_lookup(group, rank));
    const mca_bml_base_btl_t *ours
        = NULL != all ? mca_bml_base_btl_array_find(&all->btl_rdma, btl) : NULL;
    return NULL != ours ? ours->btl_endpoint : NULL;
}

struct mca_btl_base_endpoint_t *osc_rdma_nic_endpoint(const osc_rdma_nic_t *nic,
                                                      ompi_group_t *group, int rank)
{
    return endpoint_of(nic->btl, group, rank);
}

bool osc_rdma_nic_reaches_accelerator(const osc_rdma_nic_t *nic)
{
    return osc_rdma_accelerator_present() && osc_rdma_accelerator_reached_by(nic->btl);
}

/* Asking about a rank connects to it, so a trusted BTL is only asked about the next one. */
static bool reaches(mca_btl_base_module_t *btl, ompi_group_t *group, bool trusted)
{
    const int size = ompi_group_size(group);
    for (int i = 0; i < (trusted && size > 2 ? 2 : size); i++) {
        if (NULL == endpoint_of(btl, group, (ompi_group_rank(group) + i) % size)) {
            return false;
        }
    }
    return true;
}

/* FNV-1a, over what ranks must agree on. */
static uint64_t signature_of(const osc_rdma_nic_t *nic)
{
    const uint64_t prime = UINT64_C(0x100000001b3);
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (const char *letter = nic->name; '\0' != *letter; letter++) {
        hash = (hash ^ (uint8_t) *letter) * prime;
    }
    hash = (hash ^ nic->btl->btl_atomic_flags) * prime;
    hash = (hash ^ nic->handle_bytes) * prime;
    hash = (hash ^ nic->put_alignment) * prime;
    return (hash ^ nic->get_alignment) * prime;
}

static void free_nic(osc_rdma_nic_t *nic)
{
    osc_rdma_nic_deregister(nic, nic->pool_registration);
    free(nic->transfers);
    free(nic->pool);
    free(nic);
}

static bool fill_pool(osc_rdma_nic_t *nic)
{
    const size_t bytes = osc_rdma_round_up(
        POOL_SKEW + (size_t) SMALL_TRANSFERS * OSC_RDMA_SMALL_BUFFER
            + (OSC_RDMA_WORKSPACE_BUFFERS + LARGE_TRANSFERS) * nic->large_buffer,
        POOL_ALIGNMENT);
    nic->pool = aligned_alloc(POOL_ALIGNMENT, bytes);
    nic->transfers = calloc(SMALL_TRANSFERS + LARGE_TRANSFERS, sizeof(osc_rdma_transfer_t));
    if (NULL == nic->pool || NULL == nic->transfers
        || OMPI_SUCCESS != osc_rdma_nic_register(nic, nic->pool, bytes, &nic->pool_registration)) {
        return false;
    }
    nic->workspace = nic->pool + POOL_SKEW;
    char *buffer = nic->workspace + OSC_RDMA_WORKSPACE_BUFFERS * nic->large_buffer;
    for (int i = 0; i < SMALL_TRANSFERS + LARGE_TRANSFERS; i++) {
        osc_rdma_transfer_t *transfer = &nic->transfers[i];
        OBJ_CONSTRUCT(&transfer->in_flight, opal_list_item_t);
        transfer->large = i >= SMALL_TRANSFERS;
        transfer->buffer = buffer;
        transfer->nic = nic;
        transfer->next_free = nic->free_transfers[transfer->large];
        nic->free_transfers[transfer->large] = transfer;
        buffer += transfer->large ? nic->large_buffer : OSC_RDMA_SMALL_BUFFER;
    }
    return true;
}

static osc_rdma_nic_t *new_nic(mca_btl_base_module_t *btl)
{
    osc_rdma_nic_t *nic = calloc(1, sizeof *nic);
    if (NULL == nic) {
        return NULL;
    }
    nic->btl = btl;
    nic->name = name_of(btl);
    nic->completes_remotely = osc_rdma_host_completes_remotely(btl);
    if (NULL != btl->btl_register_mem) {
        nic->handle_bytes
            = osc_rdma_round_up(osc_rdma_max(btl->btl_registration_handle_size, 1), WORD);
    }
    nic->get_alignment = osc_rdma_max(btl->btl_get_alignment, 1);
    nic->put_alignment = osc_rdma_max(btl->btl_put_alignment, 1);
    nic->get_limit = osc_rdma_round_down(limit_of(btl->btl_get_limit), nic->get_alignment);
    nic->put_limit = osc_rdma_round_down(limit_of(btl->btl_put_limit), nic->put_alignment);
    nic->large_buffer = osc_rdma_round_up(osc_rdma_settings.buffer_size, OSC_RDMA_SMALL_BUFFER);
    nic->signature = signature_of(nic);
    if (!fill_pool(nic)) {
        free_nic(nic);
        return NULL;
    }
    return nic;
}

static osc_rdma_nic_t *nic_of(mca_btl_base_module_t *btl)
{
    osc_rdma_guard_enter(&nics_guard);
    osc_rdma_nic_t *nic = nics;
    while (NULL != nic && nic->btl != btl) {
        nic = nic->next;
    }
    if (NULL == nic && NULL != (nic = new_nic(btl))) {
        nic->next = nics;
        nics = nic;
    }
    osc_rdma_guard_leave(&nics_guard);
    return nic;
}

/* Among the BTLs of this name, or of any name if it is NULL. */
static osc_rdma_nic_t *find_named(const char *name, ompi_group_t *group, bool for_accelerator)
{
    mca_btl_base_selected_module_t *item;
    OPAL_LIST_FOREACH (item, &mca_btl_base_modules_initialized, mca_btl_base_selected_module_t) {
        mca_btl_base_module_t *btl = item->btl_module;
        if ((NULL == name || 0 == strcmp(name, name_of(btl))) && is_capable(btl)
            && (!for_accelerator || osc_rdma_accelerator_reached_by(btl))
            && reaches(btl, group, NULL != name)) {
            return nic_of(btl);
        }
    }
    return NULL;
}

osc_rdma_nic_t *osc_rdma_nic_find(ompi_group_t *group, bool for_accelerator)
{
    if (!osc_rdma_host_btls_ready()) {
        return NULL;
    }
    osc_rdma_nic_t *nic = NULL;
    char *list = strdup(NULL != osc_rdma_settings.btls ? osc_rdma_settings.btls : "");
    char *rest = NULL;
    for (char *name = NULL != list ? strtok_r(list, ", ", &rest) : NULL;
         NULL != name && NULL == nic; name = strtok_r(NULL, ", ", &rest)) {
        nic = find_named(name, group, for_accelerator);
    }
    free(list);
    return NULL != nic ? nic : find_named(NULL, group, for_accelerator);
}

int osc_rdma_nic_register(const osc_rdma_nic_t *nic, const void *base, size_t bytes,
                          mca_btl_base_registration_handle_t **registration)
{
    *registration = NULL;
    if (0 == nic->handle_bytes || 0 == bytes) {
        return OMPI_SUCCESS;
    }
    const size_t unit = osc_rdma_max(nic->get_alignment, WORD);
    const uint64_t low = osc_rdma_round_down((uintptr_t) base, unit);
    const uint64_t high = osc_rdma_round_up((uintptr_t) base + bytes, unit);
    *registration = nic->btl->btl_register_mem(nic->btl, MCA_BTL_ENDPOINT_ANY, (void *) low,
                                               high - low, MCA_BTL_REG_FLAG_ACCESS_ANY);
    return NULL != *registration ? OMPI_SUCCESS : OMPI_ERR_OUT_OF_RESOURCE;
}

void osc_rdma_nic_deregister(const osc_rdma_nic_t *nic,
                             mca_btl_base_registration_handle_t *registration)
{
    if (NULL != registration) {
        (void) nic->btl->btl_deregister_mem(nic->btl, registration);
    }
}

void osc_rdma_nic_export(const osc_rdma_nic_t *nic,
                         const mca_btl_base_registration_handle_t *registration, void *handle)
{
    memset(handle, 0, nic->handle_bytes);
    if (NULL != registration) {
        memcpy(handle, registration, nic->btl->btl_registration_handle_size);
    }
}

osc_rdma_transfer_t *osc_rdma_transfer_try_begin(osc_rdma_peer_t *peer, size_t bytes,
                                                 osc_rdma_completion_t *completion)
{
    osc_rdma_domain_t *domain = peer->domain;
    osc_rdma_nic_t *nic = domain->nic;
    osc_rdma_transfer_t **free_list = &nic->free_transfers[bytes > OSC_RDMA_SMALL_BUFFER];

    osc_rdma_guard_enter(&nic->guard);
    osc_rdma_transfer_t *transfer = *free_list;
    if (NULL == transfer) {
        osc_rdma_guard_leave(&nic->guard);
        return NULL;
    }
    *free_list = transfer->next_free;
    transfer->ticket = 0;
    if (&domain->background != completion) {
        transfer->ticket = ++domain->tickets;
        peer->rdma.in_flight++;
        opal_list_append(&domain->transfers, &transfer->in_flight);
    }
    osc_rdma_guard_leave(&nic->guard);

    transfer->peer = peer;
    transfer->writes = false;
    transfer->completion = completion;
    transfer->registration = NULL;
    transfer->fetched.count = transfer->piece_count = 0;
    osc_rdma_completion_hold(completion);
    return transfer;
}

osc_rdma_transfer_t *osc_rdma_transfer_begin(osc_rdma_peer_t *peer, size_t bytes,
                                             osc_rdma_completion_t *completion)
{
    osc_rdma_wait_t wait = osc_rdma_wait(peer->domain, "a staging buffer to reach", peer->rank);
    osc_rdma_transfer_t *transfer;
    while (NULL == (transfer = osc_rdma_transfer_try_begin(peer, bytes, completion))) {
        wait.outstanding = opal_list_get_size(&peer->domain->transfers);
        osc_rdma_wait_step(&wait);
    }
    return transfer;
}

static void deliver(osc_rdma_transfer_t *transfer)
{
    if (0 != transfer->fetched.count) {
        ompi_datatype_t *type = transfer->destination.type;
        osc_rdma_cursor_t staged;
        osc_rdma_cursor_over_run(&staged, &transfer->fetched);
        osc_rdma_copy(&transfer->destination, &staged,
                      transfer->fetched.count * transfer->fetched.length);
        if (NULL != type) {
            OMPI_DATATYPE_RELEASE(type);
        }
    }
    for (size_t i = 0; i < transfer->piece_count; i++) {
        const osc_rdma_piece_t *piece = &transfer->pieces[i];
        osc_rdma_move(piece->destination, transfer->buffer + piece->offset, piece->length);
    }
}

void osc_rdma_transfer_end(osc_rdma_transfer_t *transfer)
{
    osc_rdma_nic_t *nic = transfer->nic;
    osc_rdma_peer_t *peer = transfer->peer;
    osc_rdma_completion_t *completion = transfer->completion;
    if (OPAL_UNLIKELY(NULL == peer)) {
        return;
    }
    deliver(transfer);
    if (0 != transfer->piece_count) {
        free(transfer->pieces);
    }
    osc_rdma_nic_deregister(nic, transfer->registration);

    osc_rdma_guard_enter(&nic->guard);
    if (transfer->writes && !nic->completes_remotely) {
        peer->rdma.written++;
        peer->domain->written++;
    }
    if (0 != transfer->ticket) {
        peer->rdma.in_flight--;
        opal_list_remove_item(&peer->domain->transfers, &transfer->in_flight);
    }
    transfer->peer = NULL;
    transfer->next_free = nic->free_transfers[transfer->large];
    nic->free_transfers[transfer->large] = transfer;
    osc_rdma_guard_leave(&nic->guard);
    osc_rdma_completion_release(completion);
}

void osc_rdma_transfer_cancel(osc_rdma_transfer_t *transfer)
{
    if (0 != transfer->piece_count) {
        free(transfer->pieces);
    }
    transfer->fetched.count = transfer->piece_count = 0;
    osc_rdma_transfer_end(transfer);
}

void osc_rdma_transfers_abandon(osc_rdma_domain_t *domain)
{
    for (int i = 0; i < SMALL_TRANSFERS + LARGE_TRANSFERS; i++) {
        osc_rdma_transfer_t *transfer = &domain->nic->transfers[i];
        if (NULL != transfer->peer && domain == transfer->peer->domain) {
            transfer->peer = NULL;
        }
    }
}

void osc_rdma_nic_finalize(void)
{
    while (NULL != nics) {
        osc_rdma_nic_t *nic = nics;
        nics = nic->next;
        free_nic(nic);
    }
}
