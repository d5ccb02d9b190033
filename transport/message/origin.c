/* SPDX-License-Identifier: BSD-3-Clause */
/* The operations of a message endpoint. */
#include "compat/runtime.h"
#include "common/wait.h"
#include "protocol/region_cache.h"
#include "transport/message/channel.h"

/* Up to this size an operation is simply appended. */
enum { SHORT_OPERATION = 2048 };

static osc_rdma_thread_lock_t *const lock = &osc_rdma_messages.lock;

static void send_bare(osc_rdma_channel_t *channel, osc_rdma_fragment_kind_t kind)
{
    const osc_rdma_fragment_t fragment = osc_rdma_fragment_for(channel, kind);
    osc_rdma_channel_send(channel, &fragment);
}

static void retake(osc_rdma_channel_t *channel)
{
    channel->out.deferred = OSC_RDMA_DEFERRED;
    osc_rdma_thread_unlock(lock);
    channel->out.deferral->retake(channel->super.peer);
    osc_rdma_thread_lock(lock);
    send_bare(channel, OSC_RDMA_FRAGMENT_RESUME);
}

static osc_rdma_wait_t wait_in(const osc_rdma_context_t *context)
{
    return osc_rdma_wait(context, NULL, -1);
}

static void wait_step(osc_rdma_channel_t *channel, osc_rdma_wait_t *wait)
{
    const osc_rdma_outbound_t *out = &channel->out;
    const bool for_lock = out->awaits_lock || OSC_RDMA_NOT_DEFERRED != out->deferred;
    const uint64_t word = for_lock ? out->blocking_word : 0;
    if (OSC_RDMA_TO_RETAKE == out->deferred) {
        retake(channel);
        return;
    }
    wait->rank = channel->super.peer->rank;
    wait->what = 0 != word ? "the lock on" : "an answer from";
    wait->holder = osc_rdma_lock_writer(word);
    wait->readers = osc_rdma_lock_readers(word);
    wait->outstanding = out->unanswered + opal_list_get_size(&channel->out.calls);
    osc_rdma_wait_unlocked(wait, lock);
}

static OSC_RDMA_OUT_OF_LINE int submit_in_parts(osc_rdma_channel_t *channel, unsigned kind,
                                                const osc_rdma_access_t *access)
{
    const bool may_send_in_place = !osc_rdma_record_fetches(kind) && NULL == access->completion
                                   && 0 != osc_rdma_record_operand(kind, access->reduction.op, 1);
    osc_rdma_encoder_t encoder;
    osc_rdma_wait_t wait = wait_in(channel->super.peer->context);
    const int status = osc_rdma_encoder_init(&encoder, kind, access);
    while (OMPI_SUCCESS == status && 0 != encoder.remaining) {
        /* Whatever holds up credit or room for fetches has asked for a reply. */
        if (!osc_rdma_fragment_fill(channel, &encoder, may_send_in_place)
            && !osc_rdma_fragment_ship(channel, false)) {
            wait_step(channel, &wait);
        }
    }
    return status;
}

OSC_RDMA_INLINE int submit(osc_rdma_endpoint_t *endpoint, unsigned kind,
                           const osc_rdma_access_t *access)
{
    osc_rdma_channel_t *channel = osc_rdma_channel(endpoint);
    const bool is_short = access->bytes < SHORT_OPERATION || OSC_RDMA_RECORD_GET == kind;
    int status = OMPI_SUCCESS;
    osc_rdma_thread_lock(lock);
    if (OPAL_UNLIKELY(NULL == channel->out.open.message) && is_short
        && osc_rdma_outbox_has_credit(channel)) {
        osc_rdma_fragment_open(channel);
    }
    if (!is_short || !osc_rdma_encode_whole(&channel->out.batch, kind, access)) {
        status = submit_in_parts(channel, kind, access);
    }
    osc_rdma_thread_unlock(lock);
    return status;
}

static int put(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    return submit(endpoint, OSC_RDMA_RECORD_PUT, access);
}

static int get(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    return submit(endpoint, OSC_RDMA_RECORD_GET, access);
}

static int accumulate(osc_rdma_endpoint_t *endpoint, const osc_rdma_access_t *access)
{
    osc_rdma_context_t *context = endpoint->peer->context;
    osc_rdma_count(context, &context->counters.locked_accumulates, 1);
    return access->fetches ? submit(endpoint, OSC_RDMA_RECORD_GET_ACCUMULATE, access)
                           : submit(endpoint, OSC_RDMA_RECORD_ACCUMULATE, access);
}

/* How far a flush must get. That keeps a thread from waiting on what others issue meanwhile. */
typedef struct {
    uint64_t position, fetched;
} goal_t;

static goal_t start_flush(osc_rdma_channel_t *channel, osc_rdma_scope_t scope)
{
    const osc_rdma_outbound_t *out = &channel->out;
    if (OSC_RDMA_REMOTE == scope) {
        osc_rdma_outbox_ask(channel);
    } else if (OSC_RDMA_LOCAL != scope || out->batch.fetches.requested != out->requested_before) {
        (void) osc_rdma_fragment_ship(channel, false);
    }
    return (goal_t){out->sent, OSC_RDMA_DEPARTED != scope ? out->batch.fetches.requested : 0};
}

static bool is_flushed(const osc_rdma_channel_t *channel, osc_rdma_scope_t scope, goal_t goal)
{
    const osc_rdma_outbound_t *out = &channel->out;
    if (out->acknowledged >= goal.position) {
        return true;
    }
    if (OSC_RDMA_REMOTE == scope || out->batch.fetches.received < goal.fetched) {
        return false;
    }
    return OSC_RDMA_LOCAL == scope ? 0 == OSC_RDMA_LOAD(&out->zero_copy.count)
                                   : 0 == OSC_RDMA_LOAD(&channel->connection.in_transit)
                                         && OSC_RDMA_NOT_DEFERRED == out->deferred;
}

static void flush_locked(osc_rdma_channel_t *channel, osc_rdma_scope_t scope)
{
    osc_rdma_wait_t wait = wait_in(channel->super.peer->context);
    const goal_t goal = start_flush(channel, scope);
    while (!is_flushed(channel, scope, goal)) {
        wait_step(channel, &wait);
    }
}

static void flush(osc_rdma_endpoint_t *endpoint, osc_rdma_scope_t scope)
{
    osc_rdma_thread_lock(lock);
    flush_locked(osc_rdma_channel(endpoint), scope);
    osc_rdma_thread_unlock(lock);
}

static opal_list_t *list_for(osc_rdma_iface_t *super, osc_rdma_scope_t scope)
{
    osc_rdma_message_iface_t *iface = (osc_rdma_message_iface_t *) super;
    return OSC_RDMA_REMOTE == scope ? &iface->unacknowledged : &iface->unsettled;
}

void osc_rdma_message_start_flush_all(osc_rdma_iface_t *super, osc_rdma_scope_t scope)
{
    osc_rdma_hook_t *hook;
    osc_rdma_hook_t *next;
    osc_rdma_thread_lock(lock);
    OPAL_LIST_FOREACH_SAFE (hook, next, list_for(super, scope), osc_rdma_hook_t) {
        osc_rdma_outbound_t *out = &hook->channel->out;
        const goal_t goal = start_flush(hook->channel, scope);
        out->fetch_goal = goal.fetched;
        out->flush_goals[OSC_RDMA_REMOTE == scope] = goal.position;
    }
    osc_rdma_thread_unlock(lock);
}

static osc_rdma_channel_t *first_unflushed(opal_list_t *list, osc_rdma_scope_t scope)
{
    osc_rdma_hook_t *hook;
    osc_rdma_hook_t *next;
    OPAL_LIST_FOREACH_SAFE (hook, next, list, osc_rdma_hook_t) {
        const osc_rdma_outbound_t *out = &hook->channel->out;
        if (!is_flushed(hook->channel, scope,
                        (goal_t){out->flush_goals[OSC_RDMA_REMOTE == scope], out->fetch_goal})) {
            return hook->channel;
        }
        if (NULL == out->open.message
            && is_flushed(hook->channel, OSC_RDMA_SENT,
                          (goal_t){out->sent, out->batch.fetches.requested})) {
            osc_rdma_hook_leave(&hook->channel->unsettled);
        }
    }
    return NULL;
}

void osc_rdma_message_flush_all(osc_rdma_iface_t *super, osc_rdma_scope_t scope)
{
    osc_rdma_wait_t wait = wait_in(super->context);
    osc_rdma_thread_lock(lock);
    for (osc_rdma_channel_t *channel;
         NULL != (channel = first_unflushed(list_for(super, scope), scope));) {
        wait_step(channel, &wait);
    }
    osc_rdma_thread_unlock(lock);
}

/* Needs no credit: what holds the credit may be waiting for this very unlock. */
static void append_control(osc_rdma_channel_t *channel, osc_rdma_record_kind_t kind,
                           osc_rdma_lock_mode_t mode)
{
    osc_rdma_batch_t *batch = &channel->out.batch;
    const osc_rdma_record_t record = {.kind = (uint8_t) kind, .op = (uint8_t) mode};
    if ((size_t) (batch->end - batch->next) < sizeof record) {
        (void) osc_rdma_fragment_ship(channel, false);
        osc_rdma_fragment_open(channel);
    }
    memcpy(batch->next, &record, sizeof record);
    batch->next += sizeof record;
}

static void take_lock(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode)
{
    osc_rdma_channel_t *channel = osc_rdma_channel(endpoint);
    osc_rdma_fragment_t fragment = osc_rdma_fragment_for(channel, OSC_RDMA_FRAGMENT_LOCK);
    osc_rdma_wait_t wait = wait_in(endpoint->peer->context);
    osc_rdma_completion_t granted = {0};
    fragment.op = (uint8_t) mode;
    osc_rdma_thread_lock(lock);
    channel->out.awaits_lock = true;
    channel->out.blocking_word = 0;
    osc_rdma_call_send(channel, fragment, NULL, &granted);
    while (0 != granted.pending) {
        wait_step(channel, &wait);
    }
    channel->out.awaits_lock = false;
    osc_rdma_thread_unlock(lock);
}

static void defer_lock(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode,
                       const osc_rdma_deferral_t *deferral)
{
    osc_rdma_channel_t *channel = osc_rdma_channel(endpoint);
    osc_rdma_outbound_t *out = &channel->out;
    osc_rdma_thread_lock(lock);
    assert(OSC_RDMA_NOT_DEFERRED == out->deferred);
    append_control(channel, OSC_RDMA_RECORD_LOCK, mode);
    out->deferred = OSC_RDMA_DEFERRED;
    out->lock_position = out->sent;
    out->deferral = deferral;
    out->blocking_word = 0;
    osc_rdma_thread_unlock(lock);
}

static void await_lock(osc_rdma_endpoint_t *endpoint)
{
    osc_rdma_channel_t *channel = osc_rdma_channel(endpoint);
    osc_rdma_wait_t wait = wait_in(endpoint->peer->context);
    osc_rdma_thread_lock(lock);
    if (OSC_RDMA_NOT_DEFERRED != channel->out.deferred) {
        (void) osc_rdma_fragment_ship(channel, false);
    }
    while (OSC_RDMA_NOT_DEFERRED != channel->out.deferred) {
        wait_step(channel, &wait);
    }
    osc_rdma_thread_unlock(lock);
}

static void unlock(osc_rdma_endpoint_t *endpoint, osc_rdma_lock_mode_t mode)
{
    osc_rdma_thread_lock(lock);
    append_control(osc_rdma_channel(endpoint), OSC_RDMA_RECORD_UNLOCK, mode);
    (void) osc_rdma_fragment_ship(osc_rdma_channel(endpoint), true);
    osc_rdma_thread_unlock(lock);
}

static void notify(osc_rdma_endpoint_t *endpoint, osc_rdma_signal_t signal)
{
    osc_rdma_channel_t *channel = osc_rdma_channel(endpoint);
    osc_rdma_thread_lock(lock);
    if (OSC_RDMA_SIGNAL_POST == signal) {
        send_bare(channel, OSC_RDMA_FRAGMENT_POST);
    } else {
        append_control(channel, OSC_RDMA_RECORD_COMPLETE, OSC_RDMA_UNLOCKED);
        (void) osc_rdma_fragment_ship(channel, false);
    }
    osc_rdma_thread_unlock(lock);
}

void osc_rdma_channel_await_departure(const osc_rdma_channel_t *channel)
{
    osc_rdma_wait_t wait = osc_rdma_wait(channel->super.peer->context, "messages to leave for",
                                         channel->super.peer->rank);
    while (0 != (wait.outstanding = (size_t) OSC_RDMA_LOAD(&channel->connection.in_transit))) {
        osc_rdma_wait_step(&wait);
    }
}

/* A write needs no answer: its receiver waits for it. */
static void control(osc_rdma_endpoint_t *endpoint, const osc_rdma_control_op_t *op)
{
    osc_rdma_channel_t *channel = osc_rdma_channel(endpoint);
    osc_rdma_fragment_t fragment = osc_rdma_fragment_for(channel, OSC_RDMA_FRAGMENT_CONTROL);
    fragment.op = (uint8_t) op->kind;
    fragment.word = (uint32_t) op->word;
    fragment.value = op->value;
    fragment.expected = op->expected;
    osc_rdma_thread_lock(lock);
    if (OSC_RDMA_CONTROL_WRITE == op->kind) {
        osc_rdma_channel_send(channel, &fragment);
    } else {
        osc_rdma_call_send(channel, fragment, op->result, op->completion);
    }
    osc_rdma_thread_unlock(lock);
    if (OSC_RDMA_CONTROL_WRITE == op->kind) {
        osc_rdma_channel_await_departure(channel);
    }
}

static int find_region(osc_rdma_endpoint_t *endpoint, uint64_t address, osc_rdma_extent_t *region)
{
    osc_rdma_access_t access;
    osc_rdma_access_of_block(&access, address, NULL, region, sizeof *region);
    const int status = submit(endpoint, OSC_RDMA_RECORD_REGION, &access);
    flush(endpoint, OSC_RDMA_LOCAL);
    return status;
}

static void free_all(opal_list_t *list)
{
    for (opal_list_item_t *item; NULL != (item = opal_list_remove_first(list));) {
        free(item);
    }
}

static void disconnect(osc_rdma_endpoint_t *endpoint)
{
    osc_rdma_channel_t *channel = osc_rdma_channel(endpoint);
    free_all(&channel->in.requests.kept);
    free_all(&channel->out.replies.kept);
    free_all(&channel->out.calls);
    osc_rdma_fetches_free(&channel->out.batch.fetches);
    /* At teardown the carrier may yet call back about it. */
    if (0 == OSC_RDMA_LOAD(&channel->connection.in_transit)) {
        free(channel);
    }
}

const osc_rdma_endpoint_ops_t osc_rdma_message_endpoint_ops = {
    .put = put,
    .get = get,
    .accumulate = accumulate,
    .flush = flush,
    .lock = take_lock,
    .unlock = unlock,
    .defer_lock = defer_lock,
    .await_lock = await_lock,
    .notify = notify,
    .control = control,
    .sync_regions = osc_rdma_region_cache_expire,
    .find_region = find_region,
    .disconnect = disconnect,
};
