/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/lease.h"

#include "compat/runtime.h"
#include "common/wait.h"

enum { RANKS = OSC_RDMA_RANKS_PER_ROLL_WORD };

/* A switch takes two steps: one as it begins, and one as it ends. */
#define STEP (UINT64_C(1) << RANKS)

/* It shows no mode, and is never the answer to a rank that is yet to enrol. */
#define UNANSWERED UINT64_MAX

static osc_rdma_mode_t mode_in(uint64_t word)
{
    static const osc_rdma_mode_t modes[]
        = {OSC_RDMA_FIRST_MODE, OSC_RDMA_NO_MODE, OSC_RDMA_SECOND_MODE, OSC_RDMA_NO_MODE};
    return modes[word / STEP % OSC_RDMA_LENGTH(modes)];
}

static osc_rdma_peer_t *peer_at(const osc_rdma_lease_t *lease, size_t rank)
{
    return osc_rdma_essential(osc_rdma_peer(lease->context, (int) rank));
}

static size_t roll_word(const osc_rdma_lease_t *lease, size_t index)
{
    return osc_rdma_control_roll(lease->context, lease->kind) + index * sizeof(uint64_t);
}

static void on_answer(osc_rdma_completion_t *visit)
{
    osc_rdma_lease_t *lease = OSC_RDMA_CONTAINER(visit, osc_rdma_lease_t, visit);
    osc_rdma_completion_t *background = &lease->context->background;
    lease->enrolled |= UNANSWERED != lease->answer;
    OSC_RDMA_STORE(&lease->grant, 4 * lease->revocations + mode_in(lease->answer));
    osc_rdma_end_turn(&lease->renewing);
    osc_rdma_completion_release(background);
}

static void start_visit(osc_rdma_lease_t *lease, bool is_optional)
{
    const size_t rank = (size_t) lease->context->rank;
    if (OSC_RDMA_NO_MODE != osc_rdma_lease_mode(lease)
        || __atomic_exchange_n(&lease->renewing, true, __ATOMIC_ACQUIRE)) {
        return;
    }
    const uint64_t bit = lease->enrolled ? 0 : UINT64_C(1) << rank % RANKS;
    lease->answer = UNANSWERED;
    /* First, so that a switch which follows our visit changes it. */
    lease->revocations
        = __atomic_load_n(&osc_rdma_lease_words(lease)->revocations, __ATOMIC_SEQ_CST);
    lease->visit = (osc_rdma_completion_t){.pending = 1, .done = on_answer};
    osc_rdma_completion_hold(&lease->context->background);
    osc_rdma_control_start(peer_at(lease, 0),
                           (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_ADD,
                                                   .word = roll_word(lease, rank / RANKS),
                                                   .value = bit,
                                                   .result = &lease->answer,
                                                   .completion = &lease->visit,
                                                   .is_optional = is_optional});
    osc_rdma_completion_release(&lease->visit);
}

void osc_rdma_lease_ask(osc_rdma_lease_t *lease)
{
    start_visit(lease, true);
}

osc_rdma_mode_t osc_rdma_lease_renew(osc_rdma_lease_t *lease)
{
    osc_rdma_wait_t wait = osc_rdma_wait(lease->context, "an answer from", 0);
    start_visit(lease, false);
    while (OSC_RDMA_NO_MODE == osc_rdma_lease_mode(lease) && OSC_RDMA_LOAD(&lease->renewing)) {
        osc_rdma_wait_step(&wait);
    }
    return osc_rdma_lease_mode(lease);
}

/* Does the same to a word of each of those ranks at once. Returns those where it was not zero. */
static uint32_t on_each(const osc_rdma_lease_t *lease, size_t first, uint32_t ranks,
                        osc_rdma_control_op_t op)
{
    uint64_t results[RANKS] = {0};
    osc_rdma_completion_t done = {0};
    op.word += OSC_RDMA_WORD(leases) + lease->kind * sizeof(osc_rdma_lease_words_t);
    op.completion = &done;
    for (uint32_t left = ranks; 0 != left; left &= left - 1) {
        op.result = &results[__builtin_ctz(left)];
        osc_rdma_control_start(peer_at(lease, first + (size_t) __builtin_ctz(left)), op);
    }
    osc_rdma_wait_for(&done, lease->context, -1);
    ranks = 0;
    for (unsigned i = 0; i < RANKS; i++) {
        ranks |= (uint32_t) (0 != results[i]) << i;
    }
    return ranks;
}

static void revoke_leases(const osc_rdma_lease_t *lease, size_t first, uint32_t ranks)
{
    const osc_rdma_control_op_t look
        = {.kind = OSC_RDMA_CONTROL_READ, .word = offsetof(osc_rdma_lease_words_t, in_use)};
    osc_rdma_wait_t wait
        = osc_rdma_wait(lease->context,
                        OSC_RDMA_LOCK_LEASE == lease->kind ? "the end of the exclusive locks of"
                                                           : "the accumulates of",
                        -1);
    (void) on_each(lease, first, ranks,
                   (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_ADD,
                                           .word = offsetof(osc_rdma_lease_words_t, revocations),
                                           .value = 1});
    while (0 != (ranks = on_each(lease, first, ranks, look))) {
        wait.rank = (int) first + __builtin_ctz(ranks);
        osc_rdma_wait_pause(&wait);
    }
}

/* The first word takes its first step first and its second last, so it keeps switches apart. */
static void finish_switch(const osc_rdma_lease_t *lease, uint64_t first_word)
{
    osc_rdma_peer_t *home = peer_at(lease, 0);
    const size_t words = osc_rdma_roll_words(lease->context);
    osc_rdma_completion_t done = {0};
    revoke_leases(lease, 0, (uint32_t) first_word);
    for (size_t i = 1; i < words; i++) {
        revoke_leases(lease, i * RANKS,
                      (uint32_t) osc_rdma_control_add(home, roll_word(lease, i), STEP));
    }
    for (size_t i = 1; i < words; i++) {
        osc_rdma_control_start(home, (osc_rdma_control_op_t){.kind = OSC_RDMA_CONTROL_ADD,
                                                             .word = roll_word(lease, i),
                                                             .value = STEP,
                                                             .completion = &done});
    }
    osc_rdma_wait_for(&done, lease->context, 0);
    (void) osc_rdma_control_add(home, roll_word(lease, 0), STEP);
}

void osc_rdma_lease_switch(const osc_rdma_lease_t *lease, osc_rdma_mode_t mode)
{
    osc_rdma_peer_t *home = peer_at(lease, 0);
    osc_rdma_wait_t wait = osc_rdma_wait(lease->context, "another rank's change of mode on", 0);
    uint64_t word = osc_rdma_control_read(home, roll_word(lease, 0));
    while (mode != mode_in(word)) {
        const uint64_t expected = word;
        if (OSC_RDMA_NO_MODE == mode_in(word)) {
            osc_rdma_wait_pause(&wait);
            word = osc_rdma_control_read(home, roll_word(lease, 0));
        } else if (expected
                   == (word = osc_rdma_control_compare_swap(home, roll_word(lease, 0), expected,
                                                            expected + STEP))) {
            finish_switch(lease, word);
            return;
        }
    }
}
