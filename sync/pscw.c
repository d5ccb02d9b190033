/* SPDX-License-Identifier: BSD-3-Clause */
/* MPI_Win_post, MPI_Win_start, MPI_Win_complete, MPI_Win_wait and MPI_Win_test. */
#include "protocol/signal.h"
#include "sync/sync.h"
#include "window/error.h"
#include "window/lenient.h"

void osc_rdma_group_free(osc_rdma_group_t *group)
{
    if (NULL != group->group) {
        OBJ_RELEASE(group->group);
    }
    free(group->peers);
    *group = (osc_rdma_group_t){0};
}

static int find_peers(osc_rdma_window_t *window, osc_rdma_group_t *found,
                      const osc_rdma_sync_call_t *call)
{
    ompi_group_t *group = call->group;
    if (NULL == group || MPI_GROUP_NULL == group) {
        return osc_rdma_misuse(window, MPI_ERR_GROUP, call->name, "the group is null");
    }
    if (group == found->group) {
        return OMPI_SUCCESS;
    }
    const int count = ompi_group_size(group);
    osc_rdma_group_free(found);
    found->peers = calloc((size_t) count + 1, sizeof(void *));
    if (NULL == found->peers) {
        return osc_rdma_out_of_memory(window, call->name);
    }
    for (int member = 0; member < count; member++) {
        int rank = MPI_UNDEFINED;
        (void) ompi_group_translate_ranks(group, 1, &member, window->context.group, &rank);
        if (MPI_UNDEFINED == rank) {
            return osc_rdma_misuse(window, MPI_ERR_GROUP, call->name,
                                   "member %d of the group is not in the window", member);
        }
        found->peers[member] = osc_rdma_peer(&window->context, rank);
        if (NULL == found->peers[member]) {
            return osc_rdma_out_of_memory(window, call->name);
        }
        found->weight += osc_rdma_completion_weight(rank);
    }
    OBJ_RETAIN(group);
    found->group = group;
    found->count = count;
    return OMPI_SUCCESS;
}

static void open_targets(const osc_rdma_group_t *targets, bool open)
{
    for (int i = 0; i < targets->count; i++) {
        OSC_RDMA_STORE(&targets->peers[i]->epoch.open, open);
    }
}

void osc_rdma_try_lapse(osc_rdma_window_t *window, unsigned states, const char *call)
{
    if (osc_rdma_epoch_is(&window->epochs, states) && osc_rdma_forgives_epoch(window, call)) {
        if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_START)) {
            open_targets(&window->targets, false);
        }
        (void) osc_rdma_try_event(window, OSC_RDMA_ON_LAPSE);
    }
}

static void await_post(osc_rdma_peer_t *peer)
{
    osc_rdma_wait_t wait = osc_rdma_wait(peer->context, "the MPI_Win_post of", peer->rank);
    while (osc_rdma_post_parity(peer) == peer->epoch.post_parity) {
        osc_rdma_wait_step(&wait);
    }
    peer->epoch.post_parity = !peer->epoch.post_parity;
}

int osc_rdma_start(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    if (OPAL_UNLIKELY(window->started
                      || !osc_rdma_epoch_allows(&window->epochs, OSC_RDMA_ON_START))) {
        if (window->started || !osc_rdma_forgives_epoch(window, call->name)) {
            return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                                   "an access epoch is already open");
        }
        osc_rdma_try_lapse(window, OSC_RDMA_FENCE, call->name);
    }
    const int status = find_peers(window, &window->targets, call);
    if (OMPI_SUCCESS != status) {
        return status;
    }
    window->started = true;
    const bool has_epoch = osc_rdma_try_event(window, OSC_RDMA_ON_START);
    for (int i = 0; i < window->targets.count && 0 == (call->assertions & MPI_MODE_NOCHECK); i++) {
        await_post(window->targets.peers[i]);
    }
    if (has_epoch) {
        open_targets(&window->targets, true);
    }
    return OMPI_SUCCESS;
}

int osc_rdma_complete(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    osc_rdma_context_t *context = &window->context;
    if (!window->started) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name, "there was no MPI_Win_start");
    }
    if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_START)) {
        open_targets(&window->targets, false);
    }
    for (int i = 0; i < window->targets.count; i++) {
        osc_rdma_endpoint_t *endpoint = window->targets.peers[i]->endpoint;
        endpoint->ops->notify(endpoint, OSC_RDMA_SIGNAL_COMPLETE);
    }
    /* The targets wait for us, and we may not be back in MPI for long. Only a dynamic window's
     * target can find fault with an access, and this call must tell. */
    if (!window->all_direct) {
        osc_rdma_context_flush(context, context->dynamic ? OSC_RDMA_REMOTE : OSC_RDMA_SENT);
        osc_rdma_wait_for_background(context);
    }
    (void) osc_rdma_try_event(window, OSC_RDMA_ON_COMPLETE);
    window->started = false;
    return osc_rdma_completed(window, call->name);
}

int osc_rdma_post(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    if (OPAL_UNLIKELY(!osc_rdma_epoch_allows(&window->epochs, OSC_RDMA_ON_POST))) {
        osc_rdma_try_lapse(window, OSC_RDMA_FENCE, call->name);
        if (!osc_rdma_epoch_allows(&window->epochs, OSC_RDMA_ON_POST)) {
            return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name,
                                   "an exposure epoch is already open");
        }
    }
    const int status = find_peers(window, &window->origins, call);
    if (OMPI_SUCCESS != status) {
        return status;
    }
    (void) osc_rdma_try_event(window, OSC_RDMA_ON_POST);
    window->completions_due += window->origins.weight;
    /* A NIC's signal must not pass our stores to the window. */
    osc_rdma_light_fence();
    for (int i = 0; i < window->origins.count && 0 == (call->assertions & MPI_MODE_NOCHECK); i++) {
        osc_rdma_endpoint_t *endpoint = window->origins.peers[i]->endpoint;
        endpoint->ops->notify(endpoint, OSC_RDMA_SIGNAL_POST);
    }
    return OMPI_SUCCESS;
}

static size_t origins_still_active(const osc_rdma_window_t *window)
{
    return (window->completions_due - OSC_RDMA_LOAD(&window->context.control->completions))
           & OSC_RDMA_COMPLETION_COUNT;
}

int osc_rdma_end_exposure(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    osc_rdma_wait_t wait = osc_rdma_wait(&window->context, "the MPI_Win_complete of", -1);
    wait.awaits = OSC_RDMA_AWAITS_ORIGINS;
    if (!osc_rdma_epoch_allows(&window->epochs, OSC_RDMA_ON_WAIT)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call->name, "there was no MPI_Win_post");
    }
    if (OSC_RDMA_WIN_TEST == call->kind) {
        if (0 != origins_still_active(window)) {
            opal_progress();
        }
        if (!(*call->flag = 0 == origins_still_active(window))) {
            return OMPI_SUCCESS;
        }
    }
    while (0 != (wait.outstanding = origins_still_active(window))) {
        osc_rdma_wait_step(&wait);
    }
    (void) osc_rdma_try_event(window, OSC_RDMA_ON_WAIT);
    return OMPI_SUCCESS;
}
