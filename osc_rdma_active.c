/* SPDX-License-Identifier: BSD-3-Clause */
/* Active target synchronization: fence, and post, start, complete and wait. */
#include "osc_rdma.h"
#include "path/control.h"
#include "path/wait.h"

static bool is_between_epochs(const osc_rdma_window_t *window)
{
    return OSC_RDMA_NO_EPOCH == window->epoch || OSC_RDMA_AFTER_FENCE == window->epoch;
}

int osc_rdma_fence(int assertions, ompi_win_t *win)
{
    static const char call[] = "MPI_Win_fence";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (window->exposed || !(is_between_epochs(window) || OSC_RDMA_FENCE_EPOCH == window->epoch)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "an epoch of another kind is open");
    }
    const uint64_t began = osc_rdma_enter(window, call);
    osc_rdma_domain_flush(&window->domain, OSC_RDMA_REMOTELY);
    osc_rdma_memory_barrier();
    const int status = osc_rdma_domain_barrier(&window->domain, window->hints.blocking_fence);
    window->open_to_all = false;
    window->epoch
        = 0 != (assertions & MPI_MODE_NOSUCCEED) ? OSC_RDMA_NO_EPOCH : OSC_RDMA_AFTER_FENCE;
    osc_rdma_leave(window, OSC_RDMA_SYNCHRONIZING, began);
    return OMPI_SUCCESS == status ? osc_rdma_completed(window, call)
                                  : osc_rdma_out_of_memory(window, call);
}

void osc_rdma_party_free(osc_rdma_party_t *party)
{
    if (NULL != party->group) {
        OBJ_RELEASE(party->group);
    }
    free(party->peers);
    *party = (osc_rdma_party_t){0};
}

static int find_party(osc_rdma_window_t *window, osc_rdma_party_t *party, ompi_group_t *group,
                      const char *call)
{
    if (NULL == group || MPI_GROUP_NULL == group) {
        return osc_rdma_misuse(window, MPI_ERR_GROUP, call, "the group is null");
    }
    if (group == party->group) {
        return OMPI_SUCCESS;
    }
    const int count = ompi_group_size(group);
    osc_rdma_party_free(party);
    party->peers = calloc((size_t) count + 1, sizeof(void *));
    if (NULL == party->peers) {
        return osc_rdma_out_of_memory(window, call);
    }
    for (int member = 0; member < count; member++) {
        int rank = MPI_UNDEFINED;
        (void) ompi_group_translate_ranks(group, 1, &member, window->domain.group, &rank);
        if (MPI_UNDEFINED == rank) {
            return osc_rdma_misuse(window, MPI_ERR_GROUP, call,
                                   "member %d of the group is not in the window", member);
        }
        party->peers[member] = osc_rdma_peer(&window->domain, rank);
        if (NULL == party->peers[member]) {
            return osc_rdma_out_of_memory(window, call);
        }
    }
    OBJ_RETAIN(group);
    party->group = group;
    party->count = count;
    return OMPI_SUCCESS;
}

static void await_post(osc_rdma_peer_t *peer)
{
    osc_rdma_wait_t wait = osc_rdma_wait(peer->domain, "the MPI_Win_post of", peer->rank);
    while (osc_rdma_post_parity(peer) == peer->epoch.post_parity) {
        osc_rdma_wait_step(&wait);
    }
    peer->epoch.post_parity = !peer->epoch.post_parity;
}

int osc_rdma_start(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    static const char call[] = "MPI_Win_start";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_party_t *targets = &window->targets;
    if (!is_between_epochs(window)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "an access epoch is already open");
    }
    const int status = find_party(window, targets, group, call);
    if (OMPI_SUCCESS != status) {
        return status;
    }
    const uint64_t began = osc_rdma_enter(window, call);
    OSC_RDMA_STORE(&window->epoch, OSC_RDMA_START_EPOCH);
    for (int i = 0; i < targets->count; i++) {
        if (0 == (assertions & MPI_MODE_NOCHECK)) {
            await_post(targets->peers[i]);
        }
        targets->peers[i]->epoch.open = true;
    }
    osc_rdma_leave(window, OSC_RDMA_SYNCHRONIZING, began);
    return OMPI_SUCCESS;
}

int osc_rdma_complete(ompi_win_t *win)
{
    static const char call[] = "MPI_Win_complete";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (OSC_RDMA_START_EPOCH != window->epoch) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "there was no MPI_Win_start");
    }
    const uint64_t began = osc_rdma_enter(window, call);
    for (int i = 0; i < window->targets.count; i++) {
        osc_rdma_peer_t *peer = window->targets.peers[i];
        peer->epoch.open = false;
        peer->path->notify(peer, OSC_RDMA_SIGNAL_COMPLETE);
    }
    /* Only a dynamic window's target can find fault with an access, and this call must tell. */
    osc_rdma_domain_flush(&window->domain,
                          window->domain.dynamic ? OSC_RDMA_REMOTELY : OSC_RDMA_LOCALLY);
    osc_rdma_wait_for_background(&window->domain);
    OSC_RDMA_STORE(&window->epoch, OSC_RDMA_NO_EPOCH);
    osc_rdma_leave(window, OSC_RDMA_SYNCHRONIZING, began);
    return osc_rdma_completed(window, call);
}

int osc_rdma_post(ompi_group_t *group, int assertions, ompi_win_t *win)
{
    static const char call[] = "MPI_Win_post";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    osc_rdma_party_t *origins = &window->origins;
    if (window->exposed || OSC_RDMA_FENCE_EPOCH == OSC_RDMA_LOAD(&window->epoch)) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "an exposure epoch is already open");
    }
    const int status = find_party(window, origins, group, call);
    if (OMPI_SUCCESS != status) {
        return status;
    }
    /* Another thread may be starting an access epoch. */
    uint8_t after_fence = OSC_RDMA_AFTER_FENCE;
    (void) __atomic_compare_exchange_n(&window->epoch, &after_fence, OSC_RDMA_NO_EPOCH, false,
                                       __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    window->exposed = true;
    window->completions_due += (uint64_t) origins->count;

    const uint64_t began = osc_rdma_enter(window, call);
    for (int i = 0; i < origins->count && 0 == (assertions & MPI_MODE_NOCHECK); i++) {
        origins->peers[i]->path->notify(origins->peers[i], OSC_RDMA_SIGNAL_POST);
    }
    osc_rdma_leave(window, OSC_RDMA_SYNCHRONIZING, began);
    return OMPI_SUCCESS;
}

static size_t origins_still_active(const osc_rdma_window_t *window)
{
    return window->completions_due - OSC_RDMA_LOAD(&window->domain.control->completions);
}

int osc_rdma_wait_exposure(ompi_win_t *win)
{
    static const char call[] = "MPI_Win_wait";
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (!window->exposed) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, call, "there was no MPI_Win_post");
    }
    const uint64_t began = osc_rdma_enter(window, call);
    osc_rdma_wait_t wait
        = osc_rdma_wait(&window->domain, "the MPI_Win_complete of its origins", -1);
    while (0 != (wait.outstanding = origins_still_active(window))) {
        osc_rdma_wait_step(&wait);
    }
    window->exposed = false;
    osc_rdma_leave(window, OSC_RDMA_SYNCHRONIZING, began);
    return OMPI_SUCCESS;
}

int osc_rdma_test_exposure(ompi_win_t *win, int *flag)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    if (!window->exposed) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_SYNC, "MPI_Win_test",
                               "there was no MPI_Win_post");
    }
    if (0 != origins_still_active(window)) {
        opal_progress();
    }
    window->exposed = 0 != origins_still_active(window);
    *flag = !window->exposed;
    return OMPI_SUCCESS;
}
