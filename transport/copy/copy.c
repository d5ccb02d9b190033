/* SPDX-License-Identifier: BSD-3-Clause */
#include "transport/copy/copy.h"

#include "compat/runtime.h"
#include "common/settings.h"
#include "transport/copy/inbox.h"
#include "transport/copy/origin.h"
#include "transport/copy/outbox.h"

static bool started;

static int progress(void)
{
    int events = osc_rdma_inbox_serve();
    if (OSC_RDMA_PEEK(&osc_rdma_outboxes.any_active)
        && osc_rdma_thread_trylock(&osc_rdma_outboxes.lock)) {
        events += osc_rdma_outboxes_advance();
        osc_rdma_thread_unlock(&osc_rdma_outboxes.lock);
    }
    return events;
}

static void poll_inbox(OSC_RDMA_UNUSED osc_rdma_iface_t *iface)
{
    (void) osc_rdma_inbox_serve();
}

static bool suits(const osc_rdma_context_t *context, osc_rdma_reason_t *reason)
{
    if (!osc_rdma_settings.single_copy) {
        return osc_rdma_because(reason, "Open MPI's single copy is turned off");
    }
    return context->controls_mapped && !context->any_on_device;
}

static osc_rdma_iface_t *open_iface(osc_rdma_context_t *context, osc_rdma_reason_t *reason)
{
    osc_rdma_locator_t locator;
    if (!suits(context, reason)) {
        return NULL;
    }
    const int error = osc_rdma_mailbox_make(&locator);
    if (0 != error) {
        (void) osc_rdma_because(reason, "no shared memory from %s: %s",
                                osc_rdma_segment_home(false), strerror(error));
        return NULL;
    }
    osc_rdma_copy_iface_t *iface
        = calloc(1, sizeof *iface + (size_t) context->local_count * sizeof(void *));
    if (NULL == iface) {
        (void) osc_rdma_because(reason, "out of memory");
        return NULL;
    }
    iface->super = (osc_rdma_iface_t){.route = context->may_send ? "copy+mailbox" : "copy",
                                      .why = "the memory is private to its process",
                                      .poll = context->may_send ? poll_inbox : NULL,
                                      .needs_accumulate_lock = true};
    _Static_assert(sizeof locator <= sizeof iface->super.greeting, "it is the greeting");
    memcpy(iface->super.greeting, &locator, sizeof locator);
    return &iface->super;
}

static unsigned reach(OSC_RDMA_UNUSED const osc_rdma_iface_t *iface, osc_rdma_place_t place)
{
    return OSC_RDMA_NODE == place.distance ? OSC_RDMA_DATA | OSC_RDMA_ATOMICS : 0;
}

static bool prepare(osc_rdma_iface_t *super, osc_rdma_reason_t *reason)
{
    const osc_rdma_context_t *context = super->context;
    for (int i = 0; i < context->local_count; i++) {
        const osc_rdma_local_peer_t *local = &context->locals[i];
        osc_rdma_locator_t locator;
        memcpy(&locator, local->greeting, sizeof locator);
        const int error
            = i == context->local_index
                  ? 0
                  : osc_rdma_neighbour_meet(
                      &locator, osc_rdma_ompi_is_in_our_job(context->group, local->rank),
                      &((osc_rdma_copy_iface_t *) super)->neighbours[i]);
        if (0 != error) {
            return osc_rdma_because(reason, "the kernel refuses cross-process copy: %s",
                                    strerror(error));
        }
    }
    return true;
}

static void start(OSC_RDMA_UNUSED osc_rdma_iface_t *iface,
                  OSC_RDMA_UNUSED ompi_communicator_t *comm)
{
    osc_rdma_thread_lock(&osc_rdma_outboxes.lock);
    if (!started) {
        OBJ_CONSTRUCT(&osc_rdma_outboxes.active, opal_list_t);
        started = true;
        (void) opal_progress_register(progress);
    }
    osc_rdma_thread_unlock(&osc_rdma_outboxes.lock);
}

static osc_rdma_endpoint_t *connect_to(osc_rdma_iface_t *iface, osc_rdma_peer_t *peer)
{
    osc_rdma_copy_endpoint_t *endpoint = malloc(sizeof *endpoint);
    if (NULL == endpoint) {
        return NULL;
    }
    *endpoint
        = (osc_rdma_copy_endpoint_t){{&osc_rdma_copy_endpoint_ops, peer},
                                     ((osc_rdma_copy_iface_t *) iface)->neighbours[peer->slot]};
    peer->locks_in_place = NULL != peer->control;
    return &endpoint->super;
}

static void stop(osc_rdma_iface_t *super)
{
    const osc_rdma_copy_iface_t *iface = (osc_rdma_copy_iface_t *) super;
    osc_rdma_inbox_quiesce();
    osc_rdma_thread_lock(&osc_rdma_outboxes.lock);
    for (int i = 0; i < super->context->local_count; i++) {
        osc_rdma_outbox_t *outbox
            = NULL != iface->neighbours[i] ? &iface->neighbours[i]->outbox : NULL;
        while (NULL != outbox && osc_rdma_ompi_is_tearing_down()
               && !osc_rdma_outbox_abandon(outbox)) {
            sched_yield();
        }
        if (NULL != outbox) {
            osc_rdma_fetches_trim(&outbox->batch.fetches);
        }
    }
    osc_rdma_thread_unlock(&osc_rdma_outboxes.lock);
}

static void close_iface(osc_rdma_iface_t *super)
{
    for (int i = 0; i < super->context->local_count; i++) {
        osc_rdma_neighbour_leave(((osc_rdma_copy_iface_t *) super)->neighbours[i]);
    }
    free(super);
}

static void finalize(void)
{
    if (started) {
        (void) opal_progress_unregister(progress);
        started = false;
    }
    osc_rdma_inbox_finalize();
    osc_rdma_mailbox_finalize();
}

const osc_rdma_transport_t osc_rdma_copy_transport = {
    .name = "copy",
    .distances = 1 << OSC_RDMA_NODE,
    .maps_controls = true,
    .open = open_iface,
    .reach = reach,
    .prepare = prepare,
    .start = start,
    .connect = connect_to,
    .flush = osc_rdma_copy_flush_all,
    .stop = stop,
    .close = close_iface,
    .finalize = finalize,
};
