/* SPDX-License-Identifier: BSD-3-Clause */
/* The steps never wait, so that progress can take them too. They write by fetching atomics alone,
 * whose answers prove them done where a put may need btl_flush. */
#include "path/burst.h"

#include "path/control.h"
#include "path/network.h"
#include "path/wait.h"

enum {
    CAPACITY = 1024,
    /* Progress starts on the queue only once the program has long been waiting for something else.
     * If it left MPI between two steps, it would hold a target's lock until it was back. */
    IDLE_TURNS = 1024,
    IDLE_NANOSECONDS = 10000000,
};

typedef struct {
    osc_rdma_peer_t *peer;
    uint64_t address;
    osc_rdma_reduction_t reduction;
    uint64_t operand;
    uint64_t guess, found; /* of the word's value; in the first update of each word */
    unsigned order;
    bool done; /* or folded into the first update of its word */
} update_t;

typedef enum { FILLING, LOCKING, CHECKING_LOCK, GUESSING, WRITING, CHECKING, RELEASING } phase_t;

static struct {
    update_t updates[CAPACITY];
    size_t count;
    size_t word_size;
    unsigned idle_turns;
    uint64_t idle_since;

    phase_t phase;
    size_t first, end; /* the updates of the target in hand */
    size_t next;
    uint64_t holder;
    bool locked;
    osc_rdma_completion_t issued;
} burst;

static osc_rdma_guard_t stepping;
static bool progress_is_registered;

static int compare_updates(const void *left, const void *right)
{
    const update_t *a = left;
    const update_t *b = right;
    if (a->peer != b->peer) {
        return (uintptr_t) a->peer < (uintptr_t) b->peer ? -1 : 1;
    }
    if (a->address != b->address) {
        return a->address < b->address ? -1 : 1;
    }
    return (int) a->order - (int) b->order;
}

static osc_rdma_peer_t *target(void)
{
    return burst.updates[burst.first].peer;
}

static void enter_phase(phase_t phase)
{
    burst.phase = phase;
    burst.next = burst.first;
}

static void take_next_target(void)
{
    burst.first = burst.end;
    if (burst.first == burst.count) {
        burst.count = burst.first = burst.end = 0;
        enter_phase(FILLING);
        return;
    }
    for (; burst.end < burst.count && target() == burst.updates[burst.end].peer; burst.end++) {
        update_t *update = &burst.updates[burst.end];
        update->done = burst.end != burst.first && update->address == update[-1].address;
    }
    burst.locked = !target()->epoch.alone;
    enter_phase(burst.locked ? LOCKING : GUESSING);
}

static bool try_on_lock(osc_rdma_op_t op, const uint64_t *operands, uint64_t *result,
                        osc_rdma_completion_t *completion)
{
    osc_rdma_peer_t *peer = target();
    const osc_rdma_atomic_t atomic
        = {.address = peer->rdma.control_address + OSC_RDMA_WORD(accumulate_lock),
           .op = op,
           .number = OSC_RDMA_UNSIGNED,
           .size = sizeof(uint64_t),
           .operand = operands,
           .result = result,
           .completion = completion};
    return OMPI_SUCCESS == osc_rdma_network_try_atomic(peer, &atomic, peer->rdma.control_handle);
}

static bool next_is_same_word(size_t index)
{
    return index + 1 < burst.end
           && burst.updates[index + 1].address == burst.updates[index].address;
}

static bool is_native(size_t index)
{
    return !next_is_same_word(index)
           && osc_rdma_network_is_native(target(), burst.updates[index].reduction);
}

/* Reads the words from `next` on that one get can cover, as guesses for compare-and-swap. A lone
 * word is left out: a wrong guess costs no more than a read. */
static bool try_guess_span(void)
{
    osc_rdma_peer_t *peer = target();
    const osc_rdma_nic_t *nic = peer->domain->nic;
    const size_t room = osc_rdma_min(nic->large_buffer, nic->get_limit);
    update_t *updates = &burst.updates[burst.next];
    const uint64_t low = osc_rdma_round_down(updates[0].address, nic->get_alignment);
    size_t count = 1;
    while (burst.next + count < burst.end
           && updates[count].address - updates[count - 1].address <= OSC_RDMA_CHEAP_GAP
           && updates[count].address + burst.word_size - low <= room
           && !is_native(burst.next + count)) {
        count++;
    }
    osc_rdma_piece_t *pieces
        = updates[0].address != updates[count - 1].address ? malloc(count * sizeof *pieces) : NULL;
    if (NULL != pieces) {
        for (size_t i = 0; i < count; i++) {
            pieces[i] = (osc_rdma_piece_t){(char *) &updates[i].guess,
                                           (uint32_t) (updates[i].address - low),
                                           (uint32_t) burst.word_size};
        }
        const size_t bytes = osc_rdma_round_up(updates[count - 1].address + burst.word_size - low,
                                               nic->get_alignment);
        osc_rdma_transfer_t *transfer = osc_rdma_transfer_try_begin(peer, bytes, &burst.issued);
        if (NULL == transfer) {
            free(pieces);
            return false;
        }
        transfer->pieces = pieces;
        transfer->piece_count = count;
        if (!osc_rdma_network_try_get(transfer, (osc_rdma_remote_t){low, peer->rdma.data_handle},
                                      (struct iovec){transfer->buffer, bytes})) {
            osc_rdma_transfer_cancel(transfer);
            return false;
        }
    }
    burst.next += count;
    return true;
}

static bool try_guess(void)
{
    while (burst.next < burst.end) {
        if (is_native(burst.next)) {
            burst.next++;
        } else if (!try_guess_span()) {
            return false;
        }
    }
    return true;
}

/* All the updates of one word, as one atomic. */
static bool try_write_word(size_t index)
{
    osc_rdma_peer_t *peer = target();
    update_t *update = &burst.updates[index];
    const size_t size = burst.word_size;
    osc_rdma_atomic_t atomic = {.address = update->address,
                                .op = update->reduction.op,
                                .number = update->reduction.element->number,
                                .size = size,
                                .operand = &update->operand,
                                .completion = &burst.issued};
    if (is_native(index)) {
        update->done
            = OMPI_SUCCESS == osc_rdma_network_try_atomic(peer, &atomic, peer->rdma.data_handle);
        osc_rdma_count(peer->domain, &peer->domain->counters.native_atomics, update->done);
        return update->done;
    }
    _Alignas(uint64_t) char operands[2 * sizeof(uint64_t)];
    memcpy(operands, &update->guess, size);
    memcpy(operands + size, &update->guess, size);
    do {
        const update_t *folded = &burst.updates[index];
        osc_rdma_reduce_packed(folded->reduction, operands, &folded->operand, size);
    } while (next_is_same_word(index++));
    atomic.op = OSC_RDMA_OP_COMPARE_SWAP;
    atomic.operand = operands;
    atomic.result = &update->found;
    return OMPI_SUCCESS == osc_rdma_network_try_atomic(peer, &atomic, peer->rdma.data_handle);
}

static bool try_write(void)
{
    while (burst.next < burst.end
           && (burst.updates[burst.next].done || try_write_word(burst.next))) {
        burst.next++;
    }
    return burst.next == burst.end;
}

static bool all_guesses_held(void)
{
    bool held = true;
    for (size_t i = burst.first; i < burst.end; i++) {
        update_t *update = &burst.updates[i];
        if (!update->done) {
            update->done = update->found == update->guess;
            update->guess = update->found;
            held = held && update->done;
        }
    }
    return held;
}

/* False if it must wait for the network. A phase begins once the last one's answers have come. */
static bool step(void)
{
    if (burst.next == burst.first && 0 != burst.issued.pending) {
        return false;
    }
    const uint64_t mine = osc_rdma_mutex_value(target());
    switch (burst.phase) {
    case FILLING:
        qsort(burst.updates, burst.count, sizeof(update_t), compare_updates);
        take_next_target();
        return true;
    case LOCKING:
        if (try_on_lock(OSC_RDMA_OP_COMPARE_SWAP, (const uint64_t[]){mine, 0}, &burst.holder,
                        &burst.issued)) {
            enter_phase(CHECKING_LOCK);
        }
        return false;
    case CHECKING_LOCK:
        enter_phase(0 == burst.holder ? GUESSING : LOCKING);
        return true;
    case GUESSING:
        if (try_guess()) {
            enter_phase(WRITING);
        }
        return WRITING == burst.phase;
    case WRITING:
        if (try_write()) {
            enter_phase(CHECKING);
        }
        return CHECKING == burst.phase;
    case CHECKING:
        enter_phase(all_guesses_held() ? RELEASING : WRITING);
        return true;
    default:
        if (burst.locked
            && !try_on_lock(OSC_RDMA_OP_SUM, &(uint64_t){-mine}, NULL,
                            &target()->domain->background)) {
            return false;
        }
        take_next_target();
        return true;
    }
}

static int take_steps(void)
{
    int steps = 0;
    if (osc_rdma_guard_try(&stepping)) {
        while (0 != burst.count && step()) {
            steps++;
        }
        osc_rdma_guard_leave(&stepping);
    }
    return steps;
}

static bool is_idle(void)
{
    if (0 != ++burst.idle_turns % IDLE_TURNS) {
        return false;
    }
    const uint64_t now = osc_rdma_nanoseconds();
    if (IDLE_TURNS == burst.idle_turns) {
        burst.idle_since = now;
    }
    return now - burst.idle_since >= IDLE_NANOSECONDS;
}

static int progress(void)
{
    return 0 != burst.count && (FILLING != burst.phase || is_idle()) ? take_steps() : 0;
}

void osc_rdma_burst_finish(void)
{
    if (0 == burst.count) {
        return;
    }
    osc_rdma_wait_t wait = osc_rdma_wait(NULL, "queued accumulates on", -1);
    for ((void) take_steps(); 0 != burst.count; (void) take_steps()) {
        wait.domain = target()->domain;
        wait.rank = target()->rank;
        wait.holder = (int) burst.holder - 1;
        wait.outstanding = burst.count - burst.first;
        osc_rdma_wait_step(&wait);
    }
}

static bool may_queue(const osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    const osc_rdma_domain_t *domain = peer->domain;
    const size_t size = access->reduction.element->size;
    return domain->updated_since_flush && !access->fetches && NULL == access->completion
           && size == access->bytes && NULL == access->target.type && NULL == access->origin.type
           && OSC_RDMA_OP_NO_OP != access->reduction.op && osc_rdma_network_has_size(peer, size)
           && 0 == ((peer->update_base + access->target.address) & (size - 1)) && !domain->lock_free
           && !domain->dynamic && peer != domain->self;
}

bool osc_rdma_burst_add(osc_rdma_peer_t *peer, const osc_rdma_access_t *access)
{
    const bool queues = may_queue(peer, access);
    if (!queues || FILLING != burst.phase || CAPACITY == burst.count
        || access->bytes != burst.word_size) {
        osc_rdma_burst_finish();
    }
    if (queues && !progress_is_registered) {
        progress_is_registered = OPAL_SUCCESS == opal_progress_register(progress);
    }
    if (!queues || !progress_is_registered) {
        return false;
    }
    update_t *update = &burst.updates[burst.count];
    *update = (update_t){.peer = peer,
                         .address = peer->update_base + access->target.address,
                         .reduction = access->reduction,
                         .order = (unsigned) burst.count++};
    memcpy(&update->operand, (const void *) access->origin.address, access->bytes);
    burst.word_size = access->bytes;
    burst.idle_turns = 0;
    return true;
}

void osc_rdma_burst_abandon(void)
{
    burst.count = burst.first = burst.end = burst.next = 0;
    burst.phase = FILLING;
    burst.issued.pending = 0;
}

void osc_rdma_burst_finalize(void)
{
    if (progress_is_registered) {
        (void) opal_progress_unregister(progress);
        progress_is_registered = false;
    }
}
