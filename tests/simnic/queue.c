/* When things happen: the operations in flight, and every random choice about them.
 *
 * Time is counted in calls of the progress function. An operation lands (takes effect at the
 * target) and is called back, in that order unless the NIC does not promise remote completion.
 * A kind NIC does both at the next call, in the order of issue. */
#include "sim.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCH = 32, WORD = 8, POISON_BYTES = 64, POISON = 0xdb, DONE_WITHOUT_CALLBACK = 1 };

typedef struct {
    sim_operation_t operation;
    uint64_t due;        /* the tick of its next step */
    uint64_t not_before; /* nanoseconds; 0 without btl_sim_latency_us */
    size_t bytes_left;   /* a transfer lands from its end, so these are its first bytes */
    char *copy;          /* a put's data, once its buffer has been handed back */
    bool early;          /* to be called back before it lands */
    bool landed, called_back;
} flight_t;

static struct {
    pthread_mutex_t lock; /* never held during a callback */
    flight_t *flights;
    int count;
    uint64_t tick, random;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Keeps callbacks that issue operations from recursing without end. */
static __thread int callback_depth;

/* splitmix64 */
static uint64_t random_below(uint64_t bound)
{
    uint64_t z = queue.random += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return (z ^ (z >> 31)) % bound;
}

static bool one_in(uint64_t odds)
{
    return sim_config.traits.hostile && 0 == random_below(odds);
}

static uint64_t next_due(void)
{
    return queue.tick + (sim_config.traits.hostile ? random_below(one_in(32) ? 24 : 4) : 0);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t) time.tv_sec * 1000000000 + (uint64_t) time.tv_nsec;
}

static bool latency_has_passed(const flight_t *flight)
{
    return 0 == flight->not_before || now() >= flight->not_before;
}

static void set_count(int count)
{
    __atomic_store_n(&queue.count, count, __ATOMIC_RELAXED);
}

void sim_queue_open(void)
{
    queue.flights = calloc((size_t) sim_config.traits.queue_depth, sizeof(flight_t));
    if (NULL == queue.flights) {
        sim_violation("out of memory");
    }
    queue.random = sim_config.seed * 1000003 + OPAL_PROC_MY_NAME.vpid;
}

void sim_queue_close(void)
{
    for (int i = 0; i < queue.count; i++) {
        if (!queue.flights[i].landed) {
            sim_violation("an operation to rank %u was never completed",
                          (unsigned) queue.flights[i].operation.endpoint->name.vpid);
        }
    }
    set_count(0);
    free(queue.flights);
}

static void land_atomic(const sim_operation_t *operation)
{
    const uint64_t old = sim_remote_atomic(operation);
    const uint32_t narrow = (uint32_t) old;
    if (SIM_ATOMIC != operation->kind) {
        memcpy(sim_local_memory(operation),
               sizeof narrow == operation->size ? (const void *) &narrow : (const void *) &old,
               operation->size);
    }
}

/* Lands all of an operation but its first `keep` bytes. The local buffer is read only now. */
static void land(flight_t *flight, size_t keep)
{
    const sim_operation_t *operation = &flight->operation;
    if (SIM_PUT == operation->kind || SIM_GET == operation->kind) {
        char *local = NULL != flight->copy ? flight->copy : sim_local_memory(operation);
        sim_remote_transfer(operation, local, keep, flight->bytes_left - keep);
    } else {
        land_atomic(operation);
    }
    flight->bytes_left = keep;
    flight->landed = 0 == keep;
    if (flight->landed) {
        free(flight->copy);
        flight->copy = NULL;
    }
}

/* Where to tear a transfer in two, or 0. An aligned word stays whole, as on any real NIC. */
static size_t tear_point(const flight_t *flight)
{
    if (flight->bytes_left <= WORD || !one_in(4)) {
        return 0;
    }
    const uint64_t start = flight->operation.remote;
    const uint64_t point = (start + random_below(flight->bytes_left)) / WORD * WORD;
    return point > start ? point - start : 0;
}

/* Hands the buffer back with the data still in the NIC, where it lingers until a flush. */
static void complete_locally(flight_t *flight)
{
    const sim_operation_t *operation = &flight->operation;
    if (SIM_PUT == operation->kind) {
        flight->copy = malloc(operation->size + 1);
        if (NULL == flight->copy) {
            sim_violation("out of memory");
        }
        memcpy(flight->copy, sim_local_memory(operation), operation->size);
    }
    flight->called_back = true;
    flight->due = queue.tick + random_below(one_in(2) ? 256 : 8);
}

/* Takes an operation one step on. Returns whether its callback is now to be made. */
static bool step(flight_t *flight)
{
    if (!flight->landed && flight->early && !flight->called_back) {
        complete_locally(flight);
        return true;
    }
    if (!flight->landed) {
        if (!latency_has_passed(flight)) {
            return false;
        }
        land(flight, tear_point(flight));
        if (!flight->landed || one_in(4)) {
            flight->due = next_due();
            return false;
        }
    }
    const bool owed = !flight->called_back;
    flight->called_back = true;
    return owed;
}

static void call_back(const sim_operation_t *operation)
{
    callback_depth++;
    operation->callback(&sim_module, operation->endpoint, operation->local,
                        operation->callback_handle, operation->context, operation->data,
                        OPAL_SUCCESS);
    callback_depth--;
}

static void drop_finished(void)
{
    int kept = 0;
    for (int i = 0; i < queue.count; i++) {
        if (!queue.flights[i].landed || !queue.flights[i].called_back) {
            if (kept != i) {
                queue.flights[kept] = queue.flights[i];
            }
            kept++;
        }
    }
    set_count(kept);
}

/* A hostile NIC looks at the newest operation first half of the time. */
static flight_t *flight_at(int index, bool backwards)
{
    return &queue.flights[backwards ? queue.count - 1 - index : index];
}

int sim_progress(void)
{
    if (0 == __atomic_load_n(&queue.count, __ATOMIC_RELAXED)
        || 0 != pthread_mutex_trylock(&queue.lock)) {
        return 0;
    }
    sim_operation_t completed[BATCH];
    int count = 0;
    const bool backwards = one_in(2);
    queue.tick++;
    for (int i = 0; i < queue.count && count < BATCH; i++) {
        flight_t *flight = flight_at(i, backwards);
        if (flight->due <= queue.tick && step(flight)) {
            completed[count++] = flight->operation;
        }
    }
    drop_finished();
    pthread_mutex_unlock(&queue.lock);

    for (int i = 0; i < count; i++) {
        call_back(&completed[i]);
    }
    return count;
}

/* Lands what goes to that endpoint and nothing else, and seldom makes a callback. btl/uct takes an
 * endpoint that has no room for a flush as flushed, and reports success. */
int sim_flush(mca_btl_base_module_t *btl, sim_endpoint_t *endpoint)
{
    (void) btl;
    SIM_COUNT(flushes, 1);
    pthread_mutex_lock(&queue.lock);
    const bool backwards = one_in(2);
    const bool gives_up
        = NULL != endpoint && sim_config.traits.early_endpoint_flush && 0 == random_below(2);
    for (int i = 0; i < queue.count && !gives_up; i++) {
        flight_t *flight = flight_at(i, backwards);
        if (!flight->landed && (NULL == endpoint || flight->operation.endpoint == endpoint)) {
            while (!latency_has_passed(flight)) {
            }
            land(flight, 0);
        }
    }
    drop_finished();
    const bool progress = one_in(4);
    pthread_mutex_unlock(&queue.lock);
    if (progress && 0 == callback_depth) {
        sim_progress();
    }
    return OPAL_SUCCESS;
}

static void count_accepted(const sim_operation_t *operation)
{
    switch (operation->kind) {
    case SIM_PUT:
        SIM_COUNT(puts, 1);
        SIM_COUNT(bytes_put, operation->size);
        break;
    case SIM_GET:
        SIM_COUNT(gets, 1);
        SIM_COUNT(bytes_got, operation->size);
        break;
    case SIM_ATOMIC:
        SIM_COUNT(atomics, 1);
        break;
    case SIM_FETCH:
        SIM_COUNT(fetching_atomics, 1);
        break;
    case SIM_COMPARE_SWAP:
        SIM_COUNT(compare_swaps, 1);
        break;
    }
}

/* Checks the handles now as well as on landing, so that the culprit is on the stack. */
static flight_t admit(const sim_operation_t *operation)
{
    const bool writes_only = SIM_PUT == operation->kind || SIM_ATOMIC == operation->kind;
    flight_t flight = {.operation = *operation, .due = next_due(), .bytes_left = operation->size};
    flight.early = writes_only && !sim_config.traits.remote_completion && !one_in(4);
    if (sim_config.latency_us > 0) {
        flight.not_before = now() + (uint64_t) sim_config.latency_us * 1000;
    }
    sim_remote_check(operation);
    char *local = sim_local_memory(operation);
    if (!writes_only && sim_config.traits.hostile) {
        memset(local, POISON, operation->size < POISON_BYTES ? operation->size : POISON_BYTES);
    }
    count_accepted(operation);
    return flight;
}

/* Frees a place if an operation that nobody waits for holds one. */
static bool make_room(void)
{
    for (int i = 0; i < queue.count && queue.count == sim_config.traits.queue_depth; i++) {
        flight_t *flight = flight_at(i, true);
        if (flight->called_back && latency_has_passed(flight)) {
            land(flight, 0);
            drop_finished();
        }
    }
    return queue.count < sim_config.traits.queue_depth;
}

int sim_queue_submit(const sim_operation_t *operation)
{
    pthread_mutex_lock(&queue.lock);
    if (one_in(16) || !make_room()) {
        pthread_mutex_unlock(&queue.lock);
        SIM_COUNT(refusals, 1);
        return SIM_PUT == operation->kind && sim_config.traits.busy_puts ? OPAL_ERR_RESOURCE_BUSY
                                                                         : OPAL_ERR_OUT_OF_RESOURCE;
    }
    flight_t flight = admit(operation);
    const bool may_call_back = 0 == callback_depth;
    const bool at_once = may_call_back && 0 == flight.not_before && one_in(4);
    const bool silently = at_once && !flight.early && one_in(2);
    const bool progress = may_call_back && one_in(16);
    if (at_once && flight.early) {
        complete_locally(&flight);
    } else if (at_once) {
        land(&flight, 0);
    }
    if (!flight.landed) {
        queue.flights[queue.count] = flight;
        set_count(queue.count + 1);
    }
    pthread_mutex_unlock(&queue.lock);

    if (at_once && !silently) {
        call_back(operation);
    }
    if (progress) {
        sim_progress();
    }
    return silently ? DONE_WITHOUT_CALLBACK : OPAL_SUCCESS;
}
