/* SPDX-License-Identifier: BSD-3-Clause */
/* Feeds an input to osc_rdma_apply or to the receive callback. Every buffer has exactly its size,
 * so that AddressSanitizer sees any access beyond it. */
#include "tests/fuzz/fuzz.h"

#include "path/message/apply.h"
#include "path/peer.h"

enum { MOST_IDLE_BLOCKS = 4096 };

static void release_third_rank(osc_rdma_domain_t *domain)
{
    if (THIRD_RANK + 1 == domain->control->accumulate_lock) {
        domain->control->accumulate_lock = 0;
    }
    btl_is_exhausted = false;
}

static bool apply_records(osc_rdma_domain_t *domain, const char *records, size_t bytes, size_t room)
{
    char *replies = malloc(room);
    osc_rdma_apply_t apply = {.peer = domain->self,
                              .next = records,
                              .end = records + bytes,
                              .reply = replies,
                              .reply_end = replies + room};
    bool accepted = true;
    for (osc_rdma_applied_t outcome; OSC_RDMA_APPLIED != (outcome = osc_rdma_apply(&apply));) {
        if (apply.next > apply.end || apply.reply > apply.reply_end) {
            fail("the decoder has moved past the end of a buffer");
        }
        if (OSC_RDMA_APPLY_BUSY == outcome) {
            release_third_rank(domain);
        } else if (OSC_RDMA_APPLY_CONTROL == outcome) {
            apply.next += sizeof apply.control;
        } else if (OSC_RDMA_APPLY_NO_ROOM == outcome && apply.reply != replies) {
            apply.reply = replies;
        } else {
            accepted = false;
            if (OSC_RDMA_APPLY_REFUSED != outcome) {
                break;
            }
        }
    }
    free(replies);
    return accepted;
}

/* Not on the stack, which an abort unwinds. */
static char *fragment;

static uint64_t deliver_fragments(const char *next, const char *end)
{
    uint64_t delivered = 0;
    for (uint64_t length; (size_t) (end - next) >= sizeof length; next += length, delivered++) {
        memcpy(&length, next, sizeof length);
        next += sizeof length;
        length = osc_rdma_min(length, (size_t) (end - next));
        fragment = realloc(fragment, osc_rdma_max(length, 1));
        memcpy(fragment, next, length);
        receive_fragment(fragment, length);
    }
    return delivered;
}

static bool receive_fragments(osc_rdma_domain_t *domain, const char *fragments, size_t bytes)
{
    static char result[AWAITED_BYTES];
    osc_rdma_peer_t *sender = osc_rdma_peer_known(domain, SENDER);
    const osc_rdma_access_t get
        = {.result.address = (uintptr_t) result, .bytes = sizeof result, .fetches = true};
    if (0 != setjmp(on_abort)) {
        osc_rdma_guard_leave(&osc_rdma_message_guard);
        return false;
    }
    (void) sender->path->get(sender, &get);
    (void) osc_rdma_outbox_ship(sender->link, true);

    const uint64_t delivered = deliver_fragments(fragments, fragments + bytes);
    opal_progress();
    release_third_rank(domain);
    opal_progress();
    return delivered == sender->link->requests.finished + sender->link->replies.finished
           && OMPI_SUCCESS == domain->late_error;
}

bool run_input(const char *input, size_t bytes)
{
    prefix_t prefix;
    memcpy(&prefix, input, sizeof prefix);
    const unsigned options = prefix.options;
    osc_rdma_domain_t *domain = window_open(options);
    domain->control->accumulate_lock = 0 != (options & CONTENDED) ? THIRD_RANK + 1 : 0;
    btl_is_exhausted = 0 != (options & BTL_EXHAUSTED);

    input += sizeof prefix;
    bytes -= sizeof prefix;
    const bool accepted = 0 != (options & AS_FRAGMENTS)
                              ? receive_fragments(domain, input, bytes)
                              : apply_records(domain, input, bytes, prefix.reply_room);
    if (RECEIVER + 1 == domain->control->accumulate_lock) {
        fail("the decoder has kept the accumulate lock");
    }
    window_close();
    return accepted;
}

/* An MPI_NO_OP that fetches nothing is bounded by neither operand nor reply, so with a stride of
 * zero one record can name 2^31 blocks. That is harmless, but would use up the fuzzer's time. */
static bool idles_for_long(const uint8_t *data, size_t size)
{
    struct {
        osc_rdma_record_t record;
        osc_rdma_record_stride_t run;
    } found;
    for (size_t at = 0; at + sizeof found <= size; at++) {
        memcpy(&found, data + at, sizeof found);
        if (OSC_RDMA_RECORD_UPDATE == found.record.kind && OSC_RDMA_OP_NO_OP == found.record.op
            && found.record.strided && 0 == found.run.stride && found.run.count <= INT32_MAX
            && found.run.count * found.record.length > MOST_IDLE_BLOCKS) {
            return true;
        }
    }
    return false;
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
    if (size >= sizeof(prefix_t) && !idles_for_long(data, size)) {
        (void) run_input((const char *) data, size);
    }
    return 0;
}
/* NOLINTEND(readability-identifier-naming) */
