/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/gate.h"

#include "compat/runtime.h"
#include "common/wait.h"
#include "protocol/backoff.h"

#define WORD OSC_RDMA_WORD(gate)
#define WAITING_WRITERS (-OSC_RDMA_WAITING_WRITER)

#define LEASES OSC_RDMA_FIRST_MODE
#define NO_LEASES OSC_RDMA_SECOND_MODE

/* A contender of either kind. */
typedef struct {
    osc_rdma_gate_t *gate;
    bool writes;
    bool insists;
    bool waiting; /* it has met holders, and is counted as waiting */
    uint64_t since;
} contender_t;

void osc_rdma_gate_init(osc_rdma_gate_t *gate, osc_rdma_context_t *context)
{
    static const uint64_t always_clear;
    *gate = (osc_rdma_gate_t){.context = context,
                              .in_use = 0 != (context->hints & OSC_RDMA_TWO_LEVEL),
                              .lease = {.context = context, .kind = OSC_RDMA_LOCK_LEASE}};
    gate->shares[OSC_RDMA_SHARED] = osc_rdma_lock_share(OSC_RDMA_SHARED, context->rank);
    gate->shares[OSC_RDMA_EXCLUSIVE] = osc_rdma_lock_share(OSC_RDMA_EXCLUSIVE, context->rank);
    if (!gate->in_use) {
        gate->word = &always_clear;
    } else if (context->controls_mapped && context->local_count == context->size) {
        gate->word = &context->locals[0].control->gate;
    }
}

OSC_RDMA_INLINE osc_rdma_peer_t *home(const osc_rdma_gate_t *gate)
{
    return osc_rdma_essential(osc_rdma_peer(gate->context, 0));
}

static size_t writers_on_node(const osc_rdma_context_t *context)
{
    size_t writers = 0;
    for (int i = 0; i < context->local_count; i++) {
        const uint64_t word = __atomic_load_n(&context->locals[i].control->lock, __ATOMIC_SEQ_CST);
        writers += 0 != (word & OSC_RDMA_WRITERS);
    }
    return writers;
}

/* The holders of the other kind. */
static size_t opponents(const contender_t *contender, uint64_t word)
{
    if (contender->writes) {
        return word & OSC_RDMA_READERS;
    }
    return NULL != contender->gate->word ? writers_on_node(contender->gate->context)
                                         : (word & OSC_RDMA_WRITERS) / OSC_RDMA_WRITER;
}

OSC_RDMA_INLINE bool has_turn(contender_t *contender, uint64_t word)
{
    osc_rdma_gate_t *gate = contender->gate;
    osc_rdma_backoff_t *backoff = contender->writes ? &gate->writer_backoff : &gate->reader_backoff;
    if (0 == (word & (contender->writes ? OSC_RDMA_WAITING_READERS : WAITING_WRITERS))) {
        osc_rdma_backoff_reset(backoff);
        return true;
    }
    return contender->waiting || contender->insists
           || osc_rdma_backoff_is_over(backoff, &contender->since);
}

static uint64_t as_waiting(const contender_t *contender)
{
    return contender->writes ? OSC_RDMA_WAITING_WRITER : OSC_RDMA_WAITING_READER;
}

/* A writer that has just taken its lock lets go of it on seeing us. So stay a moment, or we and it
 * could give way to each other for ever. */
static bool outlast_writers(const osc_rdma_context_t *context)
{
    osc_rdma_wait_t wait = osc_rdma_wait(context, "the end of all exclusive locks", -1);
    const uint64_t end = osc_rdma_nanoseconds() + OSC_RDMA_FIRST_TIMEOUT;
    while (0 != writers_on_node(context)) {
        if (osc_rdma_nanoseconds() >= end) {
            return false;
        }
        osc_rdma_wait_step(&wait);
    }
    return true;
}

OSC_RDMA_INLINE bool try_pass(contender_t *contender)
{
    osc_rdma_gate_t *gate = contender->gate;
    const bool scans = NULL != gate->word;
    const uint64_t share = !contender->writes ? OSC_RDMA_READER : scans ? 0 : OSC_RDMA_WRITER;
    const uint64_t word = 0 != share ? osc_rdma_control_add(home(gate), WORD, share)
                                     : __atomic_load_n(gate->word, __ATOMIC_SEQ_CST);
    const bool passes = has_turn(contender, word)
                        && (0 == opponents(contender, word)
                            || (scans && !contender->writes && outlast_writers(gate->context)));
    const uint64_t undone = !passes ? share : contender->waiting ? as_waiting(contender) : 0;
    if (0 != undone) {
        (void) osc_rdma_control_add(home(gate), WORD, -undone);
    }
    return passes;
}

/* Only looks: a count that comes and goes would keep foiling the other kind. */
static void await_turn(contender_t *contender, osc_rdma_wait_t *wait)
{
    osc_rdma_peer_t *rank_0 = home(contender->gate);
    for (;;) {
        const uint64_t word = osc_rdma_control_read(rank_0, WORD);
        wait->outstanding = opponents(contender, word);
        if (0 == wait->outstanding && has_turn(contender, word)) {
            return;
        }
        if (0 != wait->outstanding && !contender->waiting) {
            contender->waiting = true;
            (void) osc_rdma_control_add(rank_0, WORD, as_waiting(contender));
        }
        wait->readers = osc_rdma_lock_readers(word);
        (NULL != rank_0->control ? osc_rdma_wait_step : osc_rdma_wait_pause)(wait);
    }
}

/* A lease that has once been revoked or refused never comes back. */
static void ask_for_lease(osc_rdma_gate_t *gate)
{
    if (NULL == gate->word && !OSC_RDMA_LOAD(&gate->leases_ended)
        && 0 == OSC_RDMA_LOAD(&gate->lease.grant)) {
        (void) osc_rdma_lease_renew(&gate->lease);
    }
}

static bool try_as_writer(contender_t *writer, osc_rdma_entry_t *entry)
{
    osc_rdma_gate_t *gate = writer->gate;
    if (NULL == gate->word && !writer->waiting && osc_rdma_lease_enter(&gate->lease, LEASES)) {
        *entry = OSC_RDMA_LEASED;
        return true;
    }
    *entry = NULL == gate->word ? OSC_RDMA_COUNTED : OSC_RDMA_UNCOUNTED;
    return try_pass(writer);
}

osc_rdma_entry_t osc_rdma_gate_lock(osc_rdma_gate_t *gate, osc_rdma_peer_t *peer, bool insists)
{
    osc_rdma_endpoint_t *endpoint = peer->endpoint;
    contender_t writer = {.gate = gate, .writes = true, .insists = insists};
    osc_rdma_wait_t wait = osc_rdma_wait(gate->context, "MPI_Win_unlock_all, to lock", peer->rank);
    osc_rdma_entry_t entry;
    ask_for_lease(gate);
    for (;;) {
        endpoint->ops->lock(endpoint, OSC_RDMA_EXCLUSIVE);
        if (try_as_writer(&writer, &entry)) {
            return entry;
        }
        /* Not by `unlock`, which would follow what is queued behind a deferred lock. */
        (void) osc_rdma_control_add(peer, OSC_RDMA_WORD(lock), -gate->shares[OSC_RDMA_EXCLUSIVE]);
        await_turn(&writer, &wait);
    }
}

bool osc_rdma_gate_try_ahead(osc_rdma_gate_t *gate, osc_rdma_entry_t *entry)
{
    /* A lock_all that scans would not see a lock that is yet to be taken. */
    if (gate->in_use && NULL != gate->word) {
        return false;
    }
    ask_for_lease(gate);
    return try_as_writer(&(contender_t){.gate = gate, .writes = true}, entry);
}

void osc_rdma_gate_leave(osc_rdma_gate_t *gate, osc_rdma_entry_t entry)
{
    if (OSC_RDMA_LEASED == entry) {
        osc_rdma_lease_leave(&gate->lease);
    } else if (OSC_RDMA_COUNTED == entry) {
        osc_rdma_control_send(home(gate), WORD, -OSC_RDMA_WRITER);
    }
}

void osc_rdma_gate_lock_all(osc_rdma_gate_t *gate)
{
    contender_t reader = {.gate = gate};
    assert(gate->in_use);
    if (NULL == gate->word && !OSC_RDMA_LOAD(&gate->leases_ended)) {
        osc_rdma_lease_switch(&gate->lease, NO_LEASES);
        OSC_RDMA_STORE(&gate->leases_ended, true);
    }
    if (!try_pass(&reader)) {
        osc_rdma_wait_t wait = osc_rdma_wait(gate->context, "the end of all exclusive locks", -1);
        wait.awaits = OSC_RDMA_AWAITS_EXCLUSIVE;
        do {
            await_turn(&reader, &wait);
        } while (!try_pass(&reader));
    }
}

void osc_rdma_gate_unlock_all(osc_rdma_gate_t *gate)
{
    osc_rdma_control_send(home(gate), WORD, -OSC_RDMA_READER);
}
