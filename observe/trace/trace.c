/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/trace/trace.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/mix.h"
#include "compat/collectives.h"
#include "compat/world.h"
#include "observe/trace/file.h"

#define MICROSECONDS "%" PRIu64 ".%03u"
#define IN_MICROSECONDS(nanoseconds) (nanoseconds) / 1000, (unsigned) ((nanoseconds) % 1000)

enum { MOST_WAITS = 16, SECOND = 1000000000, DAY = 86400 };

/* A thread's current call. Its waits may alternate, so a slice begins only with a new kind. */
typedef struct {
    unsigned thread; /* from 1 */
    uint64_t began;
    uint64_t wait_began;
    osc_rdma_wait_t wait;
    uint64_t seen[MOST_WAITS];
    unsigned seen_count;
    bool flushed;
} call_t;

static _Thread_local call_t current;
static uint64_t offset; /* from this process's clock to the trace's */
static int aligned_ranks;

static uint64_t in_trace(uint64_t time)
{
    return time + OSC_RDMA_PEEK(&offset);
}

static void add_slice(const char *name, const char *category, uint64_t began, uint64_t ended,
                      const char *arguments)
{
    osc_rdma_trace_file_add(
        "\"tid\":%u,\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"ts\":" MICROSECONDS
        ",\"dur\":" MICROSECONDS ",\"args\":{%s}",
        current.thread, category, name, IN_MICROSECONDS(in_trace(began)),
        IN_MICROSECONDS(ended - began), arguments);
}

static void describe_wait(char *name, size_t capacity)
{
    const osc_rdma_wait_t *wait = &current.wait;
    if (OSC_RDMA_AWAITS_ORIGINS == wait->awaits) {
        (void) snprintf(name, capacity, "wait for %s its origins", wait->what);
    } else if (wait->rank < 0) {
        (void) snprintf(name, capacity, "wait for %s", wait->what);
    } else if (wait->holder < 0) {
        (void) snprintf(name, capacity, "wait for %s rank %d", wait->what, wait->rank);
    } else {
        (void) snprintf(name, capacity, "wait for %s rank %d, held by rank %d", wait->what,
                        wait->rank, wait->holder);
    }
}

static void end_wait(uint64_t now)
{
    char name[128];
    char arguments[64];
    if (0 != current.seen_count) {
        describe_wait(name, sizeof name);
        (void) snprintf(arguments, sizeof arguments, "\"rank\":%d,\"holder\":%d,\"readers\":%d",
                        current.wait.rank, current.wait.holder, current.wait.readers);
        add_slice(name, "wait", current.wait_began, now, arguments);
    }
}

/* A job that hangs gets killed, and should leave its trace up to there. */
static void flush_if_stuck(void)
{
    char name[128];
    if (!current.flushed && osc_rdma_nanoseconds() - current.wait_began > SECOND) {
        current.flushed = true;
        describe_wait(name, sizeof name);
        osc_rdma_trace_file_add("\"tid\":%u,\"ph\":\"i\",\"s\":\"t\",\"cat\":\"wait\",\"name\":"
                                "\"long %s\",\"ts\":" MICROSECONDS,
                                current.thread, name,
                                IN_MICROSECONDS(in_trace(current.wait_began)));
        osc_rdma_trace_file_flush();
    }
}

static void on_wait_step(const osc_rdma_wait_t *wait)
{
    if (0 == current.began || NULL == wait->what) {
        return;
    }
    const uint64_t kind = osc_rdma_mix((uintptr_t) wait->what)
                          ^ ((uint64_t) wait->rank << 32 | (uint32_t) wait->holder);
    bool is_new = current.seen_count < MOST_WAITS;
    for (unsigned i = 0; i < current.seen_count; i++) {
        is_new = is_new && kind != current.seen[i];
    }
    if (is_new) {
        const uint64_t now = osc_rdma_nanoseconds();
        end_wait(now);
        current.seen[current.seen_count++] = kind;
        current.wait = *wait;
        current.wait_began = now;
    } else {
        flush_if_stuck();
    }
}

/* Until it is aligned, the trace keeps the time of day. A date would cost a double its last digits.
 */
void osc_rdma_trace_init(void)
{
    struct timespec now;
    osc_rdma_json_t host;
    if (!osc_rdma_is_set(osc_rdma_settings.trace) || !osc_rdma_trace_file_open()) {
        return;
    }
    osc_rdma_wait_tracer = on_wait_step;
    if (0 != offset) {
        return;
    }
    clock_gettime(CLOCK_REALTIME, &now);
    offset
        = (uint64_t) (now.tv_sec % DAY) * SECOND + (uint64_t) now.tv_nsec - osc_rdma_nanoseconds();
    osc_rdma_json_escape(&host, opal_process_info.nodename);
    osc_rdma_trace_file_add("\"tid\":0,\"ph\":\"M\",\"name\":\"process_name\",\"ts\":0,\"args\":{"
                            "\"name\":\"rank %d on %s\",\"job\":%u}",
                            osc_rdma_world_rank(), host.text, (unsigned) OPAL_PROC_MY_NAME.jobid);
    osc_rdma_trace_file_flush();
}

void osc_rdma_trace_flush(void)
{
    if (osc_rdma_trace_file_is_open()) {
        osc_rdma_trace_file_flush();
    }
}

void osc_rdma_trace_finalize(void)
{
    osc_rdma_wait_tracer = NULL;
    osc_rdma_trace_file_close();
}

/* A smaller window must not undo what a larger one has aligned, nor an error of measurement move a
 * clock that is right. */
void osc_rdma_trace_align(osc_rdma_clock_t clock, ompi_communicator_t *comm)
{
    const int ranks = ompi_comm_size(comm);
    const int aligned = OSC_RDMA_PEEK(&aligned_ranks);
    uint64_t first = 0 == ompi_comm_rank(comm) ? in_trace(0) : 0;
    osc_rdma_allreduce(&first, sizeof first, MPI_BOR, comm);
    const int64_t assumed = (int64_t) (in_trace(0) - first);
    if (ranks >= aligned && (assumed < clock.least || assumed > clock.most)) {
        OSC_RDMA_POKE(&offset, first + (uint64_t) (clock.least + (clock.most - clock.least) / 2));
    }
    OSC_RDMA_POKE(&aligned_ranks, ranks > aligned ? ranks : aligned);
}

void osc_rdma_trace_begin(void)
{
    static unsigned threads;
    if (osc_rdma_trace_file_is_open()) {
        if (0 == current.thread) {
            current.thread = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
        }
        current.seen_count = 0;
        current.flushed = false;
        current.began = osc_rdma_nanoseconds();
    }
}

static OSC_RDMA_PRINTF(3, 4) void end_call(const osc_rdma_window_t *window, const char *name,
                                           const char *more, ...)
{
    const uint64_t now = osc_rdma_nanoseconds();
    osc_rdma_json_t window_name;
    char arguments[sizeof window_name + 128];
    va_list values;
    osc_rdma_json_escape(&window_name, window->win->w_name);
    const int used = snprintf(arguments, sizeof arguments, "\"window\":\"%s\"", window_name.text);
    va_start(values, more);
    (void) vsnprintf(arguments + used, sizeof arguments - (size_t) used, more, values);
    va_end(values);
    end_wait(now);
    add_slice(name, "call", current.began, now, arguments);
    current.began = 0;
}

void osc_rdma_trace_call(const osc_rdma_window_t *window, const char *name)
{
    if (osc_rdma_trace_file_is_open()) {
        end_call(window, name, ",\"ranks\":%d", window->context.size);
    }
}

static const char *transport_of(const osc_rdma_call_t *call, const osc_rdma_checked_t *checked)
{
    const osc_rdma_peer_t *peer = checked->peer;
    const osc_rdma_context_t *context = peer->context;
    const osc_rdma_distance_t distance = peer == context->self ? OSC_RDMA_SELF
                                         : NULL != osc_rdma_local_peer(context, peer->rank)
                                             ? OSC_RDMA_NODE
                                             : OSC_RDMA_OTHER_NODES;
    const osc_rdma_route_t route
        = osc_rdma_route_to(context, (osc_rdma_place_t){peer->rank, distance, peer->mapped});
    return NULL != checked->region
               ? "direct"
               : (call->kind <= OSC_RDMA_GET ? route.data : route.atomics)->transport->name;
}

void osc_rdma_trace_access(const osc_rdma_window_t *window, const osc_rdma_call_t *call,
                           const osc_rdma_checked_t *checked)
{
    if (osc_rdma_trace_file_is_open()) {
        end_call(window, call->name, ",\"target\":%d,\"bytes\":%zu,\"transport\":\"%s\"",
                 call->rank, checked->access.bytes, transport_of(call, checked));
    }
}

/* Epochs overlap, so they are asynchronous events. `target` is negative unless one is locked. */
static void add_epoch(const osc_rdma_window_t *window, const char *kind, int target, bool begins,
                      uint64_t time)
{
    osc_rdma_json_t window_name;
    char on[32] = "";
    if (target >= 0) {
        (void) snprintf(on, sizeof on, " on rank %d", target);
    }
    osc_rdma_json_escape(&window_name, window->win->w_name);
    osc_rdma_trace_file_add(
        "\"tid\":%u,\"ph\":\"%c\",\"cat\":\"epoch\",\"name\":\"%s epoch%s\",\"id\":\"%d.%" PRIu64
        ".%s%s\",\"ts\":" MICROSECONDS ",\"args\":{\"window\":\"%s\"}",
        current.thread, begins ? 'b' : 'e', kind, on, osc_rdma_world_rank(),
        window->context.id >> 32, kind, on, IN_MICROSECONDS(in_trace(time)), window_name.text);
}

static void turn_fence_epoch(osc_rdma_window_t *window, bool next_begins, uint64_t time)
{
    if (__atomic_exchange_n(&window->observers.in_traced_fence, next_begins, __ATOMIC_RELAXED)) {
        add_epoch(window, "fence", -1, false, time);
    }
    if (next_begins) {
        add_epoch(window, "fence", -1, true, time);
    }
}

void osc_rdma_trace_before_free(osc_rdma_window_t *window)
{
    osc_rdma_trace_begin();
    if (osc_rdma_trace_file_is_open()) {
        turn_fence_epoch(window, false, current.began);
    }
}

static void add_epochs(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call)
{
    static const struct {
        const char *kind;
        bool begins;
    } epochs[OSC_RDMA_WIN_SYNC + 1] = {
        [OSC_RDMA_WIN_LOCK] = {"lock", true},
        [OSC_RDMA_WIN_UNLOCK] = {"lock", false},
        [OSC_RDMA_WIN_LOCK_ALL] = {"lock_all", true},
        [OSC_RDMA_WIN_UNLOCK_ALL] = {"lock_all", false},
        [OSC_RDMA_WIN_START] = {"access", true},
        [OSC_RDMA_WIN_COMPLETE] = {"access", false},
        [OSC_RDMA_WIN_POST] = {"exposure", true},
        [OSC_RDMA_WIN_WAIT] = {"exposure", false},
        [OSC_RDMA_WIN_TEST] = {"exposure", false},
    };
    const uint64_t now = osc_rdma_nanoseconds();
    if (OSC_RDMA_WIN_FENCE == call->kind) {
        turn_fence_epoch(window, 0 == (call->assertions & MPI_MODE_NOSUCCEED), now);
    } else if (NULL != epochs[call->kind].kind) {
        const bool has_target
            = OSC_RDMA_WIN_LOCK == call->kind || OSC_RDMA_WIN_UNLOCK == call->kind;
        turn_fence_epoch(window, false, current.began);
        add_epoch(window, epochs[call->kind].kind, has_target ? call->rank : -1,
                  epochs[call->kind].begins, now);
    }
}

/* A loop of MPI_Win_test or MPI_Win_sync would fill the file, so only a test that succeeds is in
 * it.
 */
void osc_rdma_trace_sync(osc_rdma_window_t *window, const osc_rdma_sync_call_t *call,
                         bool succeeded)
{
    if (!osc_rdma_trace_file_is_open() || OSC_RDMA_WIN_SYNC == call->kind
        || (OSC_RDMA_WIN_TEST == call->kind && succeeded && !*call->flag)) {
        current.began = 0;
        return;
    }
    if (succeeded) {
        add_epochs(window, call);
    }
    if (OSC_RDMA_WIN_LOCK == call->kind) {
        end_call(window, call->name, ",\"target\":%d,\"mode\":\"%s\"", call->rank,
                 OSC_RDMA_EXCLUSIVE == call->mode ? "exclusive" : "shared");
    } else if (OSC_RDMA_WIN_UNLOCK == call->kind || OSC_RDMA_WIN_FLUSH == call->kind
               || OSC_RDMA_WIN_FLUSH_LOCAL == call->kind) {
        end_call(window, call->name, ",\"target\":%d", call->rank);
    } else {
        end_call(window, call->name, ",\"assert\":%d", call->assertions);
    }
}
