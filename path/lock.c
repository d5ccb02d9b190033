/* SPDX-License-Identifier: BSD-3-Clause */
/* A lock word has three fields: readers, writers, and writers that wait. In a rank's own word the
 * second is the one writer's rank plus one. In the global word of two_level it is a count, and
 * the readers are the holders of MPI_Win_lock_all. Adding and compare-and-swap suffice, since some
 * NICs have no more. tests/spin/lock.pml is the model. */
#include "path/lock.h"

#include "path/peer.h"
#include "path/wait.h"

#define FIELD_BITS 21
#define FIELD ((UINT64_C(1) << FIELD_BITS) - 1)
#define READER UINT64_C(1)
#define WRITER (READER << FIELD_BITS)
#define WAITER (WRITER << FIELD_BITS)
#define READERS (FIELD * READER)
#define WRITERS (FIELD * WRITER)
#define WAITERS (FIELD * WAITER)

#define FIRST_PATIENCE UINT64_C(200000) /* nanoseconds */
#define LAST_PATIENCE UINT64_C(1000000000)

static uint64_t writer_value(int rank)
{
    return (((uint64_t) rank & FIELD >> 1) + 1) * WRITER;
}

int osc_rdma_lock_writer(uint64_t word)
{
    return (int) ((word & WRITERS) / WRITER) - 1;
}

int osc_rdma_lock_readers(uint64_t word)
{
    return (int) (word & READERS);
}

/* New readers stand back for a waiting writer, or it would starve. But not for ever: the readers
 * that it waits for may be waiting for them. So a reader stands back for a time, then passes for
 * as long, and doubles the time until it outlasts those who hold the lock. */
static OSC_RDMA_OUT_OF_LINE bool may_pass(osc_rdma_attempt_t *attempt)
{
    osc_rdma_courtesy_t *courtesy = attempt->courtesy;
    const uint64_t now = osc_rdma_nanoseconds();
    if (now < courtesy->passing_until) {
        return true;
    }
    if (0 == attempt->since) {
        attempt->since = now;
    }
    const uint64_t patience = osc_rdma_max(courtesy->patience, FIRST_PATIENCE);
    if (now - attempt->since < patience) {
        return false;
    }
    courtesy->passing_until = now + patience;
    courtesy->patience = osc_rdma_min(2 * patience, LAST_PATIENCE);
    return true;
}

/* A reader that finds a writer inside stays counted, which puts it ahead of the next writer. */
OSC_RDMA_INLINE bool may_stay(osc_rdma_attempt_t *attempt, uint64_t word)
{
    attempt->seen = word;
    if (0 != (word & WRITERS) || 0 == (word & WAITERS)) {
        *attempt->courtesy = (osc_rdma_courtesy_t){0};
        return true;
    }
    return may_pass(attempt);
}

OSC_RDMA_INLINE bool try_reader(osc_rdma_peer_t *peer, size_t word, osc_rdma_attempt_t *attempt)
{
    if (attempt->queued) {
        attempt->seen = osc_rdma_control_read(peer, word);
        return 0 == (attempt->seen & WRITERS);
    }
    /* Only look after a refusal: a refused reader's count would keep foiling the writer. */
    if (attempt->tried && !may_stay(attempt, osc_rdma_control_read(peer, word))) {
        return false;
    }
    attempt->tried = true;
    attempt->queued = may_stay(attempt, osc_rdma_control_add(peer, word, READER));
    if (!attempt->queued) {
        (void) osc_rdma_control_add(peer, word, -READER);
    }
    return attempt->queued && 0 == (attempt->seen & WRITERS);
}

static void join_queue(osc_rdma_peer_t *peer, size_t word, osc_rdma_attempt_t *attempt)
{
    attempt->tried = true;
    if (!attempt->queued) {
        attempt->queued = true;
        (void) osc_rdma_control_add(peer, word, WAITER);
    }
}

OSC_RDMA_INLINE bool try_writer(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    const size_t word = OSC_RDMA_WORD(lock);
    const uint64_t expected = attempt->tried ? osc_rdma_control_read(peer, word) : 0;
    attempt->seen = expected;
    if (0 == (expected & (READERS | WRITERS))) {
        const uint64_t mine = writer_value(attempt->rank) - (attempt->queued ? WAITER : 0);
        attempt->seen = osc_rdma_control_compare_swap(peer, word, expected, expected + mine);
        if (expected == attempt->seen) {
            return true;
        }
    }
    join_queue(peer, word, attempt);
    return false;
}

bool osc_rdma_lock_try(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    return OSC_RDMA_SHARED == attempt->mode ? try_reader(peer, OSC_RDMA_WORD(lock), attempt)
                                            : try_writer(peer, attempt);
}

static OSC_RDMA_OUT_OF_LINE void wait_for_lock(osc_rdma_peer_t *peer, osc_rdma_attempt_t *attempt)
{
    osc_rdma_wait_t wait = osc_rdma_wait(peer->domain, "the lock on", peer->rank);
    do {
        wait.holder = osc_rdma_lock_writer(attempt->seen);
        wait.readers = osc_rdma_lock_readers(attempt->seen);
        osc_rdma_wait_step(&wait);
    } while (!osc_rdma_lock_try(peer, attempt));
}

OSC_RDMA_INLINE void acquire_own_word(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    osc_rdma_attempt_t attempt
        = {.mode = mode, .rank = peer->domain->rank, .courtesy = &peer->courtesy};
    if (OPAL_UNLIKELY(OSC_RDMA_SHARED == mode ? !try_reader(peer, OSC_RDMA_WORD(lock), &attempt)
                                              : !try_writer(peer, &attempt))) {
        wait_for_lock(peer, &attempt);
    }
}

/* Under two_level, rank 0 is contacted when the window is made. */
static osc_rdma_peer_t *leader_of(const osc_rdma_domain_t *domain)
{
    return domain->peer_pages[0][0];
}

/* On a NIC, writers count themselves in the global word, so that lock_all need look nowhere else.
 * Otherwise all ranks share a node, and lock_all reads their own words: then a writer only reads
 * the global one, and writers of different targets share no cache line that changes. */
static bool counts_writers(const osc_rdma_domain_t *domain)
{
    return NULL != domain->nic;
}

/* For a writer that holds its target's word. False if lock_all is in the way. */
OSC_RDMA_INLINE bool enter_global(const osc_rdma_domain_t *domain)
{
    osc_rdma_peer_t *leader = leader_of(domain);
    const uint64_t word = counts_writers(domain)
                              ? osc_rdma_control_add(leader, OSC_RDMA_WORD(global_lock), WRITER)
                              : __atomic_load_n(&leader->control->global_lock, __ATOMIC_SEQ_CST);
    return 0 == (word & READERS);
}

static size_t writers_inside(const osc_rdma_domain_t *domain)
{
    if (counts_writers(domain)) {
        return (osc_rdma_control_read(leader_of(domain), OSC_RDMA_WORD(global_lock)) & WRITERS)
               / WRITER;
    }
    size_t writers = 0;
    for (int i = 0; i < domain->member_count; i++) {
        writers
            += 0
               != (__atomic_load_n(&domain->members[i].control->lock, __ATOMIC_SEQ_CST) & WRITERS);
    }
    return writers;
}

static uint64_t holding(osc_rdma_lock_mode_t mode, int rank)
{
    return OSC_RDMA_SHARED == mode ? READER : writer_value(rank);
}

void osc_rdma_lock_release_mapped(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode, int rank)
{
    __atomic_fetch_sub(&peer->control->lock, holding(mode, rank), __ATOMIC_SEQ_CST);
}

void osc_rdma_lock_release(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode, int rank)
{
    const osc_rdma_domain_t *domain = peer->domain;
    osc_rdma_control_send(peer, OSC_RDMA_WORD(lock), -holding(mode, rank));
    if (OSC_RDMA_EXCLUSIVE == mode && counts_writers(domain) && domain->two_level) {
        osc_rdma_control_send(leader_of(domain), OSC_RDMA_WORD(global_lock), -WRITER);
    }
}

/* A writer holds neither word while it waits for the other: whoever has that one may be waiting,
 * outside the window, for a rank that needs this one. */
static OSC_RDMA_OUT_OF_LINE void outwait_lock_all(osc_rdma_peer_t *peer)
{
    const size_t global = OSC_RDMA_WORD(global_lock);
    osc_rdma_peer_t *leader = leader_of(peer->domain);
    osc_rdma_wait_t wait = osc_rdma_wait(peer->domain, "MPI_Win_unlock_all, to lock", peer->rank);
    (void) osc_rdma_control_add(leader, global, WAITER);
    do {
        osc_rdma_lock_release(peer, OSC_RDMA_EXCLUSIVE, peer->domain->rank);
        osc_rdma_wait_for_background(peer->domain);
        while (0 != (wait.readers = osc_rdma_lock_readers(osc_rdma_control_read(leader, global)))) {
            osc_rdma_wait_step(&wait);
        }
        acquire_own_word(peer, OSC_RDMA_EXCLUSIVE);
    } while (!enter_global(peer->domain));
    (void) osc_rdma_control_add(leader, global, -WAITER);
}

OSC_RDMA_OUT_OF_LINE void osc_rdma_lock_acquire(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    acquire_own_word(peer, mode);
    if (OSC_RDMA_EXCLUSIVE == mode && peer->domain->two_level && !enter_global(peer->domain)) {
        outwait_lock_all(peer);
    }
}

/* The same first steps, with none of the state that only waiting needs. */
void osc_rdma_lock_acquire_mapped(osc_rdma_peer_t *peer, osc_rdma_lock_mode_t mode)
{
    const osc_rdma_domain_t *domain = peer->domain;
    uint64_t unlocked = 0;
    if (OSC_RDMA_EXCLUSIVE != mode
        || !__atomic_compare_exchange_n(&peer->control->lock, &unlocked, writer_value(domain->rank),
                                        false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
        osc_rdma_lock_acquire(peer, mode);
    } else if (domain->two_level
               && 0
                      != (__atomic_load_n(&domain->members[0].control->global_lock,
                                          __ATOMIC_SEQ_CST)
                          & READERS)) {
        outwait_lock_all(peer);
    }
}

/* False if writers are still inside after that long. */
static bool outwait_writers(uint64_t nanoseconds, osc_rdma_wait_t *wait)
{
    uint64_t end = 0;
    while (0 != (wait->outstanding = writers_inside(wait->domain))) {
        const uint64_t now = osc_rdma_nanoseconds();
        end = 0 != end ? end : now + nanoseconds;
        if (now >= end) {
            return false;
        }
        osc_rdma_wait_step(wait);
    }
    return true;
}

/* While we are counted no new writer gets in, but those inside may be waiting for one. So we keep
 * them out for a time, then let them in for as long, and double the time. */
void osc_rdma_lock_acquire_all(osc_rdma_domain_t *domain)
{
    const size_t global = OSC_RDMA_WORD(global_lock);
    osc_rdma_peer_t *leader = leader_of(domain);
    osc_rdma_attempt_t attempt = {.mode = OSC_RDMA_SHARED, .courtesy = &domain->courtesy};
    osc_rdma_wait_t wait = osc_rdma_wait(domain, "the end of all exclusive locks", -1);
    uint64_t patience = FIRST_PATIENCE;
    while (!try_reader(leader, global, &attempt) || !counts_writers(domain)) {
        if (!attempt.queued) {
            osc_rdma_wait_step(&wait);
        } else if (outwait_writers(patience, &wait)) {
            return;
        } else {
            (void) osc_rdma_control_add(leader, global, -READER);
            attempt.queued = false;
            (void) outwait_writers(patience, &wait);
            patience = osc_rdma_min(2 * patience, LAST_PATIENCE);
        }
    }
}

void osc_rdma_lock_release_all(osc_rdma_domain_t *domain)
{
    osc_rdma_control_send(leader_of(domain), OSC_RDMA_WORD(global_lock), -READER);
}

void osc_rdma_mutex_wait(osc_rdma_peer_t *peer, size_t word)
{
    osc_rdma_wait_t wait
        = osc_rdma_wait(peer->domain,
                        OSC_RDMA_WORD(accumulate_lock) == word ? "the accumulate lock of"
                                                               : "the list of regions of",
                        peer->rank);
    uint64_t holder;
    do {
        osc_rdma_wait_step(&wait);
        /* A load leaves the cache line with the holder; on a network it saves nothing. */
        holder = NULL != peer->control ? osc_rdma_control_read(peer, word) : 0;
        if (0 == holder) {
            holder = osc_rdma_control_compare_swap(peer, word, 0, osc_rdma_mutex_value(peer));
        }
        wait.holder = (int) holder - 1;
    } while (0 != holder);
}
