/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_report: one table for the whole job, as a window is freed. */
#include "compat/collectives.h"
#include "observe/observe.h"

#include <inttypes.h>
#include <stdio.h>

/* Summed over the ranks, word by word. */
typedef struct {
    osc_rdma_counters_t calls;
    osc_rdma_transport_counters_t transports;
    int64_t with_private_neighbours, copying, sending; /* ranks */
} totals_t;

typedef struct {
    _Alignas(uint64_t) char lines[OSC_RDMA_DISTANCES][160];
} routes_t;

/* For each distance, the route of the first rank that has peers there. */
static routes_t gather_routes(const osc_rdma_window_t *window)
{
    routes_t routes = {0};
    uint64_t speakers[OSC_RDMA_DISTANCES];
    for (unsigned distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        osc_rdma_route_t route;
        char name[32];
        speakers[distance] = INT_MAX;
        if (osc_rdma_usual_route(&window->context, distance, &route, name, sizeof name)) {
            const bool is_split = route.data != route.atomics;
            speakers[distance] = (uint64_t) window->context.rank;
            (void) snprintf(routes.lines[distance], sizeof routes.lines[0], "%-13s %s%s", name,
                            route.data->why,
                            !is_split                     ? ""
                            : window->context.nic_atomics ? ", but all atomics must go by the NIC"
                                                          : "; atomics go by message");
        }
    }
    osc_rdma_allreduce(speakers, sizeof speakers, MPI_MIN, window->report_comm);
    for (unsigned distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        if (speakers[distance] != (uint64_t) window->context.rank) {
            memset(routes.lines[distance], 0, sizeof routes.lines[0]);
        }
    }
    osc_rdma_allreduce(&routes, sizeof routes, MPI_BOR, window->report_comm);
    return routes;
}

static void print_routes(FILE *out, const osc_rdma_window_t *window, const routes_t *routes)
{
    static const char *const distances[OSC_RDMA_DISTANCES] = {"self", "same node", "other nodes"};
    for (size_t distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        if ('\0' != routes->lines[distance][0]) {
            (void) fprintf(out, "  %-17s %s\n", distances[distance], routes->lines[distance]);
        }
    }
    for (osc_rdma_iface_t *const *iface = window->context.ifaces; NULL != *iface; iface++) {
        if (NULL != (*iface)->device) {
            (void) fprintf(out, "  %-17s %s\n",
                           (*iface)->transport->is_network ? "NIC" : "messages", (*iface)->device);
        }
    }
    for (size_t i = 0; NULL != osc_rdma_transports[i]; i++) {
        if (0 == (osc_rdma_settings.transports >> i & 1)) {
            (void) fprintf(out, "  %-17s osc_rdma_paths rules some paths out\n", "note");
            break;
        }
    }
    if ('\0' != window->notes[0]) {
        (void) fprintf(out, "  %-17s %s\n", "note", window->notes);
    }
}

static double seconds(const totals_t *totals, osc_rdma_timer_t timer)
{
    return 1e-9 * (double) totals->calls.nanoseconds[timer];
}

static void print_counts(FILE *out, const totals_t *totals)
{
    for (size_t kind = 0; kind < OSC_RDMA_KINDS; kind++) {
        if (0 != totals->calls.operations[kind]) {
            (void) fprintf(out, "  %-17s %" PRId64 " calls, %" PRId64 " bytes\n",
                           osc_rdma_kind_names[kind], totals->calls.operations[kind],
                           totals->calls.bytes[kind]);
        }
    }
    (void) fprintf(out, "  %-17s %" PRId64 " native, %" PRId64 " looped, %" PRId64 " locked\n",
                   "atomics", totals->transports.native_atomics, totals->transports.looped_atomics,
                   totals->transports.locked_accumulates);
    (void) fprintf(
        out, "  %-17s %.6f s in locks, %.6f s in flushes and unlocks, %.6f s in fences and PSCW\n",
        "waiting", seconds(totals, OSC_RDMA_LOCKING), seconds(totals, OSC_RDMA_FLUSHING),
        seconds(totals, OSC_RDMA_SYNCHRONIZING));
}

static void print_hints(FILE *out, const osc_rdma_window_t *window, const totals_t *totals)
{
    /* Far above a round trip on any network, so the targets were not answering. */
    const double slow_seconds = 0.0005;
    const bool copies = 0 != totals->copying;
    const bool sends = 0 != totals->sending;
    int64_t calls = 0;
    for (size_t kind = 0; kind < OSC_RDMA_KINDS; kind++) {
        calls += totals->calls.operations[kind];
    }

    if (0 != totals->transports.locked_accumulates && 0 == totals->calls.array_accumulates
        && !copies && !sends && 0 == (window->context.hints & OSC_RDMA_SINGLE_INTRINSIC)) {
        (void) fprintf(out,
                       "  %-17s every accumulate had one element: acc_single_intrinsic would drop "
                       "their lock\n",
                       "hint");
    }
    const int flavor = window->win->w_flavor;
    if (0 != calls && (MPI_WIN_FLAVOR_CREATE == flavor || MPI_WIN_FLAVOR_DYNAMIC == flavor)
        && 0 != totals->with_private_neighbours) {
        (void) fprintf(
            out, "  %-17s with MPI_Win_allocate, ranks on one node would use loads and stores\n",
            "hint");
    }
    if (sends && !osc_rdma_settings.async_progress && 0 != calls
        && seconds(totals, OSC_RDMA_LOCKING) + seconds(totals, OSC_RDMA_FLUSHING)
               > slow_seconds * (double) calls) {
        (void) fprintf(
            out,
            "  %-17s targets were slow to answer: if they compute, try osc_rdma_async_progress=1\n",
            "hint");
    }
}

void osc_rdma_report(const osc_rdma_window_t *window)
{
    const osc_rdma_context_t *context = &window->context;
    const routes_t routes = gather_routes(window);
    totals_t totals = {.calls = window->counters, .transports = context->counters};
    for (int i = 0; i < context->local_count; i++) {
        totals.with_private_neighbours |= !context->locals[i].mapped;
    }
    for (osc_rdma_iface_t *const *iface = context->ifaces; NULL != *iface; iface++) {
        totals.copying |= (*iface)->needs_accumulate_lock;
        totals.sending |= (*iface)->transport->sends;
    }
    osc_rdma_allreduce(&totals, sizeof totals, MPI_SUM, window->report_comm);
    if (0 != context->rank) {
        return;
    }

    /* One write keeps the table whole among other output. */
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (NULL == out) {
        return;
    }
    (void) fprintf(out, "osc/rdma report for \"%s\", summed over %d ranks\n", window->win->w_name,
                   context->size);
    print_routes(out, window, &routes);
    print_counts(out, &totals);
    print_hints(out, window, &totals);
    if (0 == fclose(out)) {
        (void) fputs(text, stderr);
    }
    free(text);
}
