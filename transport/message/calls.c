/* SPDX-License-Identifier: BSD-3-Clause */
/* The fragments that are in no stream, at both ends. */
#include "compat/runtime.h"
#include "common/wait.h"
#include "protocol/signal.h"
#include "transport/message/channel.h"

typedef struct {
    opal_list_item_t item;
    uint64_t number;
    uint64_t *result;
    osc_rdma_completion_t *completion;
} call_t;

void osc_rdma_call_send(osc_rdma_channel_t *channel, osc_rdma_fragment_t fragment, uint64_t *result,
                        osc_rdma_completion_t *completion)
{
    call_t *call = osc_rdma_essential(malloc(sizeof *call));
    OBJ_CONSTRUCT(&call->item, opal_list_item_t);
    call->number = fragment.call = ++channel->out.calls_made;
    call->result = result;
    osc_rdma_completion_hold(call->completion = completion);
    opal_list_append(&channel->out.calls, &call->item);
    osc_rdma_channel_send(channel, &fragment);
}

static bool take_return(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *fragment)
{
    call_t *call;
    OPAL_LIST_FOREACH (call, &channel->out.calls, call_t) {
        if (fragment->call == call->number) {
            if (NULL != call->result) {
                *call->result = fragment->value;
            }
            osc_rdma_completion_release(call->completion);
            opal_list_remove_item(&channel->out.calls, &call->item);
            free(call);
            return true;
        }
    }
    return false;
}

static void tell(osc_rdma_channel_t *channel, osc_rdma_fragment_kind_t kind, uint64_t call,
                 uint64_t value)
{
    osc_rdma_fragment_t fragment = osc_rdma_fragment_for(channel, kind);
    fragment.call = call;
    fragment.value = value;
    osc_rdma_channel_send(channel, &fragment);
}

static bool take_control(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *fragment)
{
    const osc_rdma_context_t *context = channel->super.peer->context;
    if (fragment->op > OSC_RDMA_CONTROL_WRITE || 0 != fragment->word % sizeof(uint64_t)
        || fragment->word >= context->control_bytes) {
        return false;
    }
    const uint64_t former = osc_rdma_control_apply(
        context->control, (osc_rdma_control_op_t){.kind = fragment->op,
                                                  .word = fragment->word,
                                                  .value = fragment->value,
                                                  .expected = fragment->expected});
    if (0 != fragment->call) {
        tell(channel, OSC_RDMA_FRAGMENT_RETURN, fragment->call, former);
    }
    return true;
}

bool osc_rdma_try_lock_for(osc_rdma_channel_t *channel, osc_rdma_lock_mode_t mode)
{
    const osc_rdma_peer_t *peer = channel->super.peer;
    osc_rdma_inbound_t *in = &channel->in;
    osc_rdma_attempt_t *attempt = &in->attempt;
    if (OSC_RDMA_UNLOCKED == attempt->mode) {
        *attempt = (osc_rdma_attempt_t){.mode = mode, .rank = peer->rank, .backoff = &in->backoff};
    }
    const bool first = !attempt->tried;
    const int holder = osc_rdma_lock_writer(attempt->seen);
    if (!osc_rdma_lock_try(peer->context->self, attempt)) {
        if (osc_rdma_waits_are_watched()
            && (first || holder != osc_rdma_lock_writer(attempt->seen))) {
            tell(channel, OSC_RDMA_FRAGMENT_BLOCKED, 0, attempt->seen);
        }
        return false;
    }
    attempt->mode = OSC_RDMA_UNLOCKED;
    if (0 != in->lock_call) {
        tell(channel, OSC_RDMA_FRAGMENT_RETURN, in->lock_call, 0);
        in->lock_call = 0;
    }
    return true;
}

/* A rank asks for one lock on a window at a time. */
static bool take_lock(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *fragment)
{
    if ((OSC_RDMA_SHARED != fragment->op && OSC_RDMA_EXCLUSIVE != fragment->op)
        || OSC_RDMA_UNLOCKED != channel->in.attempt.mode) {
        return false;
    }
    channel->in.lock_call = fragment->call;
    if (!osc_rdma_try_lock_for(channel, fragment->op)) {
        osc_rdma_hook_join_progress(&channel->parked, &osc_rdma_messages.parked);
    }
    return true;
}

bool osc_rdma_call_receive(osc_rdma_channel_t *channel, const osc_rdma_fragment_t *fragment)
{
    switch (fragment->kind) {
    case OSC_RDMA_FRAGMENT_CONTROL:
        return take_control(channel, fragment);
    case OSC_RDMA_FRAGMENT_LOCK:
        return take_lock(channel, fragment);
    case OSC_RDMA_FRAGMENT_RETURN:
        return take_return(channel, fragment);
    case OSC_RDMA_FRAGMENT_POST:
        osc_rdma_signal_deliver(channel->super.peer, OSC_RDMA_SIGNAL_POST);
        return true;
    case OSC_RDMA_FRAGMENT_BLOCKED:
        channel->out.blocking_word = fragment->value;
        return true;
    case OSC_RDMA_FRAGMENT_DENIED:
        if (OSC_RDMA_DEFERRED != channel->out.deferred) {
            return false;
        }
        channel->out.deferred = OSC_RDMA_DENIED;
        osc_rdma_hook_join_progress(&channel->denied, &osc_rdma_messages.denied);
        return true;
    case OSC_RDMA_FRAGMENT_RESUME:
        channel->in.resumed = true;
        return channel->in.denied;
    default:
        return false;
    }
}
