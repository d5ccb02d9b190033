/* SPDX-License-Identifier: BSD-3-Clause */
/* Receives fragments, puts them in order, and retries from progress whatever could not go on. */
#include "ompi/mca/bml/base/base.h"
#include "path/message/link.h"
#include "path/peer.h"
#include "path/wait.h"

osc_rdma_guard_t osc_rdma_message_guard;
uint64_t osc_rdma_message_activity;

static bool listening;
static opal_list_t parked_links;

/* Fragments that came while the guard was held, or before their window was ready. Newest first. */
static osc_rdma_kept_t *put_off;

static osc_rdma_kept_t *copy_of(const osc_rdma_fragment_t *header, const char *payload, size_t done)
{
    osc_rdma_kept_t *kept = malloc(sizeof *kept + header->bytes);
    if (NULL == kept) {
        osc_rdma_abort("out of memory for a message from rank %u", header->source);
    }
    *kept = (osc_rdma_kept_t){.done = done, .header = *header};
    memcpy(kept->payload, payload, header->bytes);
    return kept;
}

static void put_off_until_progress(osc_rdma_kept_t *kept)
{
    kept->next = __atomic_load_n(&put_off, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&put_off, &kept->next, kept, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
}

static osc_rdma_stream_t *stream_of(osc_rdma_link_t *link, const osc_rdma_fragment_t *header)
{
    return 0 != (header->flags & OSC_RDMA_IS_REPLY) ? &link->replies : &link->requests;
}

/* Works on the fragment whose turn it is. */
static bool consume(osc_rdma_link_t *link, const osc_rdma_fragment_t *header, const char *payload,
                    size_t *done)
{
    if (0 != (header->flags & OSC_RDMA_IS_REPLY)) {
        osc_rdma_outbox_take_reply(link, header, payload);
    } else if (!osc_rdma_target_serve(link, header, payload, done)) {
        osc_rdma_hook_join(&link->parked, &parked_links);
        return false;
    } else {
        osc_rdma_hook_leave(&link->parked);
    }
    stream_of(link, header)->finished++;
    return true;
}

static int consume_kept(osc_rdma_link_t *link, osc_rdma_stream_t *stream)
{
    int consumed = 0;
    for (osc_rdma_kept_t *kept;
         NULL != (kept = stream->kept) && kept->header.sequence == stream->finished + 1
         && consume(link, &kept->header, kept->payload, &kept->done);
         consumed++) {
        stream->kept = kept->next;
        free(kept);
    }
    return consumed;
}

static void keep_in_order(osc_rdma_stream_t *stream, osc_rdma_kept_t *kept)
{
    osc_rdma_kept_t **place = &stream->kept;
    while (NULL != *place && (*place)->header.sequence < kept->header.sequence) {
        place = &(*place)->next;
    }
    kept->next = *place;
    *place = kept;
}

/* NULL if the fragment must wait. */
static osc_rdma_link_t *link_of(const osc_rdma_fragment_t *header)
{
    osc_rdma_domain_t *domain = osc_rdma_domain_find(header->window);
    if (NULL == domain || !OSC_RDMA_LOAD(&domain->ready)) {
        return NULL;
    }
    if (header->source >= (uint32_t) domain->size) {
        osc_rdma_abort("a message names no rank as its source");
    }
    const osc_rdma_peer_t *peer = osc_rdma_peer(domain, (int) header->source);
    return NULL != peer ? peer->link : NULL;
}

static void receive_on(osc_rdma_link_t *link, const osc_rdma_fragment_t *header,
                       const char *payload)
{
    osc_rdma_stream_t *stream = stream_of(link, header);
    size_t done = 0;
    if (header->sequence <= stream->finished) {
        osc_rdma_abort("a message from rank %d came twice", link->peer->rank);
    }
    if (header->sequence == stream->finished + 1 && consume(link, header, payload, &done)) {
        (void) consume_kept(link, stream);
    } else {
        keep_in_order(stream, copy_of(header, payload, done));
    }
}

static void receive(const char *data, size_t bytes)
{
    osc_rdma_fragment_t header = {0};
    memcpy(&header, data, osc_rdma_min(bytes, sizeof header));
    if (bytes < sizeof header + header.bytes) {
        osc_rdma_abort("a message was cut short");
    }
    __atomic_store_n(&osc_rdma_message_activity, osc_rdma_message_activity + 1, __ATOMIC_RELAXED);

    osc_rdma_link_t *link = NULL;
    if (osc_rdma_guard_try(&osc_rdma_message_guard)) {
        link = link_of(&header);
        if (NULL != link) {
            receive_on(link, &header, data + sizeof header);
        }
        osc_rdma_guard_leave(&osc_rdma_message_guard);
    }
    if (NULL == link) {
        put_off_until_progress(copy_of(&header, data + sizeof header, 0));
    }
}

static int take_up_put_off(void)
{
    int consumed = 0;
    osc_rdma_kept_t *next = NULL;
    for (osc_rdma_kept_t *kept = __atomic_exchange_n(&put_off, NULL, __ATOMIC_ACQUIRE);
         NULL != kept; kept = next) {
        next = kept->next;
        osc_rdma_link_t *link = link_of(&kept->header);
        if (NULL != link) {
            osc_rdma_stream_t *stream = stream_of(link, &kept->header);
            keep_in_order(stream, kept);
            consumed += consume_kept(link, stream);
        } else {
            put_off_until_progress(kept);
        }
    }
    return consumed;
}

static int progress(void)
{
    if ((NULL == __atomic_load_n(&put_off, __ATOMIC_RELAXED) && !osc_rdma_backlog_exists()
         && 0 == opal_list_get_size(&parked_links) && 0 == opal_list_get_size(&osc_rdma_open_links))
        || !osc_rdma_guard_try(&osc_rdma_message_guard)) {
        return 0;
    }
    osc_rdma_hook_t *hook;
    osc_rdma_hook_t *next;
    int events = osc_rdma_backlog_send();
    events += take_up_put_off();
    OPAL_LIST_FOREACH_SAFE (hook, next, &parked_links, osc_rdma_hook_t) {
        events += consume_kept(hook->link, &hook->link->requests);
    }
    OPAL_LIST_FOREACH_SAFE (hook, next, &osc_rdma_open_links, osc_rdma_hook_t) {
        events += osc_rdma_outbox_ship(hook->link, false);
    }
    osc_rdma_guard_leave(&osc_rdma_message_guard);
    return events;
}

/* One BTL for each peer: spreading fragments over several would only reorder them. */
static const mca_bml_base_btl_t *btl_to(const osc_rdma_domain_t *domain, int rank)
{
    mca_bml_base_endpoint_t *endpoint
        = mca_bml_base_get_endpoint(ompi_group_peer_lookup(domain->group, rank));
    const mca_bml_base_btl_t *best
        = NULL != endpoint ? mca_bml_base_btl_array_get_index(&endpoint->btl_eager, 0) : NULL;
    return NULL != best && NULL != best->btl->btl_send && NULL != best->btl->btl_alloc
                   && best->btl->btl_max_send_size
                          >= 2 * sizeof(osc_rdma_fragment_t) + sizeof(osc_rdma_region_page_t)
               ? best
               : NULL;
}

/* A BTL is polled only once some peer has been looked up through it, so look up one of each kind.
 * With threads look up all: btl/tcp drops a connection from a peer that is just being looked up.
 */
static bool reaches_each_kind(const osc_rdma_domain_t *domain)
{
    bool needed[] = {[false] = OSC_RDMA_ROUTE_MESSAGE == domain->routes[OSC_RDMA_REMOTE],
                     [true] = OSC_RDMA_ROUTE_MESSAGE == domain->routes[OSC_RDMA_NODE]};
    for (int i = 1; i < domain->size && (needed[false] || needed[true]); i++) {
        const int rank = (int) (((int64_t) domain->rank + i) % domain->size);
        const bool local = osc_rdma_host_is_local(domain->group, rank);
        if (needed[local] && NULL == btl_to(domain, rank)) {
            return false;
        }
        needed[local] = needed[local] && opal_using_threads();
    }
    return true;
}

bool osc_rdma_message_available(const osc_rdma_domain_t *domain)
{
    if (!osc_rdma_host_btls_ready()) {
        return false;
    }
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    if (!listening) {
        OBJ_CONSTRUCT(&parked_links, opal_list_t);
        OBJ_CONSTRUCT(&osc_rdma_open_links, opal_list_t);
        OBJ_CONSTRUCT(&osc_rdma_pending_locks, opal_list_t);
        listening = OMPI_SUCCESS == osc_rdma_host_listen(receive)
                    && OPAL_SUCCESS == opal_progress_register(progress);
    }
    osc_rdma_guard_leave(&osc_rdma_message_guard);
    return listening && reaches_each_kind(domain);
}

void osc_rdma_message_start(void)
{
    osc_rdma_async_start();
}

void osc_rdma_message_stop(void)
{
    osc_rdma_async_stop();
    /* Whoever found the window before it was unregistered has left once we are in. */
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

int osc_rdma_message_connect(osc_rdma_peer_t *peer)
{
    const mca_bml_base_btl_t *route = btl_to(peer->domain, peer->rank);
    if (NULL == route) {
        osc_rdma_abort("no BTL can send to rank %d", peer->rank);
    }
    osc_rdma_link_t *link = calloc(1, sizeof *link);
    if (NULL == link || OMPI_SUCCESS != osc_rdma_fetches_init(&link->batch.fetches)) {
        free(link);
        return OMPI_ERR_OUT_OF_RESOURCE;
    }
    osc_rdma_hook_t *hooks[] = {&link->open, &link->busy, &link->locking, &link->parked};
    for (size_t i = 0; i < sizeof hooks / sizeof(void *); i++) {
        OBJ_CONSTRUCT(&hooks[i]->item, opal_list_item_t);
        hooks[i]->link = link;
    }
    link->peer = peer;
    link->btl = route->btl;
    link->endpoint = route->btl_endpoint;
    link->capacity
        = osc_rdma_round_down(osc_rdma_min(link->btl->btl_max_send_size, OSC_RDMA_LARGEST_FRAGMENT)
                                  - sizeof(osc_rdma_fragment_t),
                              OSC_RDMA_RECORD_ALIGNMENT);
    link->batch.largest_reply = link->capacity;
    /* Within a node, a BTL could show the receiver our memory as a second segment. */
    link->sends_in_place = 0 != (link->btl->btl_flags & MCA_BTL_FLAGS_SEND_INPLACE)
                           && NULL != link->btl->btl_prepare_src
                           && !osc_rdma_host_is_local(peer->domain->group, peer->rank);
    peer->link = link;
    peer->path = &osc_rdma_message_path;
    return OMPI_SUCCESS;
}

static void free_kept(osc_rdma_kept_t *kept)
{
    for (osc_rdma_kept_t *next = NULL; NULL != kept; kept = next) {
        next = kept->next;
        free(kept);
    }
}

/* For a window that is still in use when MPI ends. */
static void abandon(osc_rdma_link_t *link)
{
    osc_rdma_guard_enter(&osc_rdma_message_guard);
    osc_rdma_outbox_discard(link);
    osc_rdma_backlog_forget(link);
    osc_rdma_hook_leave(&link->busy);
    osc_rdma_hook_leave(&link->locking);
    osc_rdma_hook_leave(&link->parked);
    osc_rdma_guard_leave(&osc_rdma_message_guard);
}

void osc_rdma_message_disconnect(osc_rdma_peer_t *peer)
{
    osc_rdma_link_t *link = peer->link;
    osc_rdma_wait_t wait = osc_rdma_wait(peer->domain, "messages to leave for", peer->rank);
    if (osc_rdma_host_is_finalizing()) {
        abandon(link);
    } else {
        while (0 != (wait.outstanding = (size_t) OSC_RDMA_LOAD(&link->in_transit))) {
            osc_rdma_wait_step(&wait);
        }
    }
    free_kept(link->requests.kept);
    free_kept(link->replies.kept);
    osc_rdma_fetches_free(&link->batch.fetches);
    /* A BTL may yet call back about an abandoned link. */
    if (0 == OSC_RDMA_LOAD(&link->in_transit)) {
        free(link);
    }
}

static void ignore(OSC_RDMA_UNUSED const char *data, OSC_RDMA_UNUSED size_t bytes)
{
}

void osc_rdma_message_finalize(void)
{
    if (listening) {
        (void) osc_rdma_host_listen(ignore);
        (void) opal_progress_unregister(progress);
        free_kept(put_off);
        put_off = NULL;
        osc_rdma_outbox_finalize();
        listening = false;
    }
}
