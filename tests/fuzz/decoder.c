/* SPDX-License-Identifier: BSD-3-Clause */
/* Feeds an input to osc_rdma_apply or to the receive callback. Every buffer has exactly its size,
 * so that AddressSanitizer sees any access beyond it. */
#include "tests/fuzz/fuzz.h"

#include "protocol/apply.h"
#include "protocol/signal.h"

static void release_third_rank(osc_rdma_context_t *context)
{
    if (THIRD_RANK + 1 == context->control->accumulate_lock) {
        context->control->accumulate_lock = 0;
    }
}

static bool apply_records(osc_rdma_context_t *context, const char *records, size_t bytes,
                          size_t room)
{
    char *replies = malloc(room);
    osc_rdma_apply_t apply
        = {.next = records, .end = records + bytes, .reply = replies, .reply_end = replies + room};
    osc_rdma_apply_on_self(&apply, context);
    bool accepted = true;
    for (osc_rdma_applied_t outcome; OSC_RDMA_APPLIED != (outcome = osc_rdma_apply(&apply));) {
        if (apply.next > apply.end || apply.reply > apply.reply_end) {
            fail("the decoder has moved past the end of a buffer");
        }
        if (OSC_RDMA_APPLY_BUSY == outcome) {
            release_third_rank(context);
        } else if (OSC_RDMA_APPLY_CONTROL == outcome) {
            apply.next += sizeof apply.control;
        } else if (OSC_RDMA_APPLY_NO_ROOM == outcome && apply.reply != replies) {
            apply.reply = replies;
        } else {
            accepted = false;
            if (OSC_RDMA_APPLY_REFUSED != outcome && OSC_RDMA_APPLY_FAILED != outcome) {
                break;
            }
        }
    }
    free(replies);
    return accepted;
}

/* Not on the stack, which an abort unwinds. */
static char *fragment;

static void deliver_fragments(const char *next, const char *end)
{
    for (uint64_t length; (size_t) (end - next) >= sizeof length; next += length) {
        memcpy(&length, next, sizeof length);
        next += sizeof length;
        length = osc_rdma_min(length, (size_t) (end - next));
        fragment = realloc(fragment, osc_rdma_max(length, 1));
        memcpy(fragment, next, length);
        osc_rdma_message_receive(fragment, length);
    }
}

static unsigned denials;

static void count_denial(OSC_RDMA_UNUSED osc_rdma_peer_t *peer)
{
    denials++;
}

/* The receiver has requests of its own, for the sender to answer: a get, a call and a lock. */
static void ask_sender(osc_rdma_endpoint_t *endpoint)
{
    static const osc_rdma_deferral_t deferral = {.denied = count_denial};
    static char result[AWAITED_BYTES];
    static uint64_t former;
    osc_rdma_access_t get;
    osc_rdma_access_of_block(&get, 0, NULL, result, sizeof result);
    (void) endpoint->ops->get(endpoint, &get);
    opal_progress();
    endpoint->ops->control(
        endpoint, &(osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_READ, .result = &former});
    endpoint->ops->defer_lock(endpoint, OSC_RDMA_EXCLUSIVE, &deferral);
    opal_progress();
    denials = 0;
}

static bool is_all_done(const osc_rdma_channel_t *channel)
{
    const osc_rdma_context_t *context = channel->super.peer->context;
    return NULL == channel->parked.list && 0 == context->control->lock
           && osc_rdma_completion_weight(SENDER) == context->control->completions
           && channel->super.peer->message_parity
           && AWAITED_BYTES == channel->out.batch.fetches.received && 1 == denials
           && 0 == channel->out.calls.opal_list_length && OMPI_SUCCESS == context->late_error
           && 0 == refusals_sent;
}

static bool receive_fragments(osc_rdma_channel_t *channel, const char *fragments, size_t bytes)
{
    enum { TURNS = 4 }; /* each reply from the window may hold up the rest once */
    if (0 != setjmp(on_abort)) {
        if (osc_rdma_messages.lock.held) {
            osc_rdma_thread_unlock(&osc_rdma_messages.lock);
        }
        return false;
    }
    ask_sender(&channel->super);
    deliver_fragments(fragments, fragments + bytes);
    for (int turn = 0; turn < TURNS; turn++) {
        opal_progress();
        release_third_rank(channel->super.peer->context);
        carrier_catch_up();
    }
    return is_all_done(channel);
}

bool run_input(const char *input, size_t bytes)
{
    prefix_t prefix;
    memcpy(&prefix, input, sizeof prefix);
    const unsigned options = prefix.options;
    carrier_reset(options);
    osc_rdma_channel_t *channel = window_open(options);
    osc_rdma_context_t *context = channel->super.peer->context;
    context->control->accumulate_lock = 0 != (options & CONTENDED) ? THIRD_RANK + 1 : 0;
    copier_fails = 0 != (options & COPIER_FAILS);

    input += sizeof prefix;
    bytes -= sizeof prefix;
    const bool accepted = 0 != (options & AS_FRAGMENTS)
                              ? receive_fragments(channel, input, bytes)
                              : apply_records(context, input, bytes, prefix.reply_room);
    /* A CONTROL may write any word of the control block. */
    if (0 == (options & AS_FRAGMENTS) && RECEIVER + 1 == context->control->accumulate_lock) {
        fail("the decoder has kept the accumulate lock");
    }
    window_close();
    return accepted;
}

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's names */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerInitialize(OSC_RDMA_UNUSED int *argc, OSC_RDMA_UNUSED char ***argv)
{
    const char *directory = getenv("OSC_RDMA_FUZZ_SEEDS_TO");
    host_start();
    if (NULL != directory) {
        write_seeds(directory);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= sizeof(prefix_t)) {
        (void) run_input((const char *) data, size);
    }
    return 0;
}
/* NOLINTEND(readability-identifier-naming) */
