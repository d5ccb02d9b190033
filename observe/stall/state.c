/* SPDX-License-Identifier: BSD-3-Clause */
/* Describes this rank's wait, and the locks that it holds. */
#include "observe/stall/state.h"

#include <stdio.h>

#include "compat/world.h"
#include "protocol/signal.h"

enum { MOST_MISSING = 32, MOST_TRIES = 1 << 22 };

static int in_world(const osc_rdma_context_t *context, int rank)
{
    return osc_rdma_world_rank_of(context->group, rank);
}

static void add_rank(osc_rdma_state_t *state, int rank)
{
    osc_rdma_rank_range_t *range = &state->ranks[osc_rdma_max(state->range_count, 1) - 1];
    if (rank < 0) {
        return;
    }
    if (0 != state->range_count && rank > range->last
        && (range->first == range->last || rank - range->last == range->step)) {
        range->step = rank - range->last;
        range->last = rank;
    } else if (state->range_count < OSC_RDMA_MOST_RANGES) {
        state->ranks[state->range_count++] = (osc_rdma_rank_range_t){rank, rank, 1};
    }
}

static void add_members(osc_rdma_state_t *state, const osc_rdma_context_t *context)
{
    for (int rank = 0; rank < context->size; rank++) {
        add_rank(state, in_world(context, rank));
    }
}

/* One that is being made is known by its members. */
static uint64_t identity_of(const osc_rdma_context_t *context)
{
    if (OSC_RDMA_LOAD(&context->ready)) {
        return osc_rdma_mix((uint64_t) in_world(context, 0)) ^ osc_rdma_peer_info(context, 0)->id;
    }
    uint64_t identity = 1;
    for (int rank = 0; rank < context->size; rank++) {
        identity = osc_rdma_mix(identity + (uint64_t) in_world(context, rank));
    }
    return identity;
}

/* Steps to the next choice of `count` among `all`, in lexical order. */
static bool choose_next(int *chosen, int count, int all)
{
    int i = count - 1;
    while (i >= 0 && chosen[i] == all - count + i) {
        i--;
    }
    for (int j = i, next = i >= 0 ? chosen[i] + 1 : 0; i >= 0 && j < count; j++) {
        chosen[j] = next++;
    }
    return i >= 0;
}

/* Finds the origins whose completions add up to that weight. */
static bool find_origins(const osc_rdma_group_t *origins, uint64_t weight, int *chosen)
{
    const uint64_t count = weight & OSC_RDMA_COMPLETION_COUNT;
    if (count > MOST_MISSING || count > (uint64_t) origins->count) {
        return false;
    }
    for (int i = 0; i < (int) count; i++) {
        chosen[i] = i;
    }
    for (int tries = 0; tries < MOST_TRIES; tries += (int) count + 1) {
        uint64_t sum = 0;
        for (int i = 0; i < (int) count; i++) {
            sum += osc_rdma_completion_weight(origins->peers[chosen[i]]->rank);
        }
        if (sum == weight) {
            return true;
        }
        if (!choose_next(chosen, (int) count, origins->count)) {
            break;
        }
    }
    return false;
}

/* An origin that has completed may be just as silent as one that has not. */
static void add_origins(osc_rdma_state_t *state, const osc_rdma_window_t *window)
{
    const osc_rdma_group_t *origins = &window->origins;
    const uint64_t missing
        = window->completions_due - OSC_RDMA_LOAD(&window->context.control->completions);
    const int count = (int) (missing & OSC_RDMA_COMPLETION_COUNT);
    int chosen[MOST_MISSING];
    const bool are_found = find_origins(origins, missing, chosen);
    state->activity
        = are_found || count == origins->count ? OSC_RDMA_FOR_RANKS : OSC_RDMA_FOR_ANY_OF;
    for (int i = 0; i < (are_found ? count : origins->count); i++) {
        add_rank(state,
                 in_world(&window->context, origins->peers[are_found ? chosen[i] : i]->rank));
    }
}

static void add_awaited(osc_rdma_state_t *state, const osc_rdma_wait_t *wait)
{
    const osc_rdma_context_t *context = wait->context;
    const bool locks_all = OSC_RDMA_AWAITS_EXCLUSIVE == wait->awaits;
    if (OSC_RDMA_AWAITS_ORIGINS == wait->awaits) {
        add_origins(state, osc_rdma_window_with(context));
    } else if (OSC_RDMA_AWAITS_EVERYONE == wait->awaits) {
        state->activity = OSC_RDMA_FOR_GATHERING;
        add_members(state, context);
    } else if (locks_all || (wait->holder < 0 && wait->readers > 0)) {
        state->activity = OSC_RDMA_FOR_HOLDERS;
        state->wanted = (osc_rdma_held_lock_t){state->window, wait->rank, !locks_all};
        state->holders = locks_all ? (int) wait->outstanding : wait->readers;
        add_members(state, context);
    } else if (wait->rank >= 0) {
        state->activity = OSC_RDMA_FOR_RANKS;
        add_rank(state, in_world(context, wait->holder >= 0 ? wait->holder : wait->rank));
    } else {
        state->activity = OSC_RDMA_FOR_ANY_OF;
        add_members(state, context);
    }
}

static void add_words(osc_rdma_state_t *state, const osc_rdma_wait_t *wait)
{
    char peer[32] = "";
    char lock[64] = "";
    const char *what = NULL != wait->what ? wait->what : "an answer";
    state->names_awaited
        = OSC_RDMA_AWAITS_EVERYONE == wait->awaits || OSC_RDMA_AWAITS_ORIGINS == wait->awaits;
    if (state->names_awaited) {
        (void) snprintf(state->what, sizeof state->what, "%s", what);
        return;
    }
    if (wait->rank >= 0) {
        (void) snprintf(peer, sizeof peer, " rank %d", in_world(wait->context, wait->rank));
    }
    if (wait->holder >= 0) {
        (void) snprintf(lock, sizeof lock, "; the lock is held by rank %d",
                        in_world(wait->context, wait->holder));
    } else if (wait->readers > 0 && wait->rank >= 0) {
        (void) snprintf(lock, sizeof lock, "; the lock is shared by %d", wait->readers);
    }
    (void) snprintf(state->what, sizeof state->what, "%s%s%s; %zu outstanding", what, peer, lock,
                    wait->outstanding);
}

void osc_rdma_state_add_wait(osc_rdma_state_t *state, const osc_rdma_wait_t *wait)
{
    state->nanoseconds = osc_rdma_nanoseconds() - wait->since;
    state->window = identity_of(wait->context);
    if (OSC_RDMA_LOAD(&wait->context->ready)) {
        state->name = osc_rdma_window_name(osc_rdma_window_with(wait->context));
    }
    (void) snprintf(state->call, sizeof state->call, "%s",
                    NULL != osc_rdma_current_call ? osc_rdma_current_call : "a one-sided call");
    add_awaited(state, wait);
    add_words(state, wait);
}

/* A deferred lock counts as open while it is still awaited. */
static void add_lock(osc_rdma_state_t *state, osc_rdma_held_lock_t lock)
{
    const bool is_awaited = OSC_RDMA_FOR_HOLDERS == state->activity
                            && lock.window == state->wanted.window
                            && lock.target == state->wanted.target;
    if (!is_awaited && state->held_count < OSC_RDMA_MOST_HELD) {
        state->held[state->held_count++] = lock;
    }
}

static void add_locks_of(osc_rdma_window_t *window, void *state)
{
    const osc_rdma_context_t *context = &window->context;
    if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCKED_ALL)) {
        add_lock(state, (osc_rdma_held_lock_t){identity_of(context), OSC_RDMA_EVERY_TARGET, false});
    }
    for (const osc_rdma_peer_t *peer = NULL;
         osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK | OSC_RDMA_LOCKING_ALL)
         && NULL != (peer = osc_rdma_peer_after(context, peer));) {
        if (OSC_RDMA_LOAD(&peer->epoch.open)) {
            add_lock(state, (osc_rdma_held_lock_t){identity_of(context), peer->rank,
                                                   OSC_RDMA_EXCLUSIVE
                                                       == OSC_RDMA_PEEK(&peer->epoch.mode)});
        }
    }
}

void osc_rdma_state_add_locks(osc_rdma_state_t *state)
{
    osc_rdma_windows_visit(add_locks_of, state);
}
