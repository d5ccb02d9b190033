/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_report: one table for the whole job, as a window is freed. */
#include "osc_rdma.h"
#include "path/settings.h"

#include <inttypes.h>
#include <stdio.h>

enum { ROUTES = OSC_RDMA_ROUTE_MESSAGE + 1 };

/* Summed over the ranks, word by word. */
typedef struct {
    osc_rdma_counters_t calls;
    osc_rdma_path_counters_t paths;
    int64_t routes[OSC_RDMA_DISTANCES][ROUTES];
} totals_t;

static const char *explain(osc_rdma_route_t route)
{
    static const char *const reasons[ROUTES] = {
        [OSC_RDMA_ROUTE_DIRECT] = "the memory is mapped here",
        [OSC_RDMA_ROUTE_COPY] = "the memory is private to its process",
        [OSC_RDMA_ROUTE_MAILBOX] = "the memory is private to its process",
        [OSC_RDMA_ROUTE_RDMA] = "one BTL has RDMA and atomics for all ranks",
        [OSC_RDMA_ROUTE_DIRECT_RDMA] = "mapped here, but all atomics must go by the NIC",
        [OSC_RDMA_ROUTE_MESSAGE] = "only the target's CPU reaches the memory",
    };
    return reasons[route];
}

static void print_routes(FILE *out, const osc_rdma_domain_t *domain, const totals_t *totals)
{
    static const char *const distances[OSC_RDMA_DISTANCES] = {"self", "same node", "other nodes"};
    for (size_t distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        for (osc_rdma_route_t route = OSC_RDMA_ROUTE_DIRECT; route <= OSC_RDMA_ROUTE_MESSAGE;
             route++) {
            if (0 != totals->routes[distance][route]) {
                (void) fprintf(out, "  %-17s %-13s %s\n", distances[distance],
                               osc_rdma_route_name(route), explain(route));
            }
        }
    }
    if (NULL != osc_rdma_domain_btl(domain)) {
        (void) fprintf(out, "  %-17s btl/%s\n", "NIC", osc_rdma_domain_btl(domain));
    }
    if (OSC_RDMA_ALL_PATHS != osc_rdma_settings.paths) {
        (void) fprintf(out, "  %-17s osc_rdma_paths rules some paths out\n", "note");
    }
    if ('\0' != domain->reason[0]) {
        (void) fprintf(out, "  %-17s %s\n", "note", domain->reason);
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
                   "atomics", totals->paths.native_atomics, totals->paths.looped_atomics,
                   totals->paths.locked_updates);
    (void) fprintf(
        out, "  %-17s %.6f s in locks, %.6f s in flushes and unlocks, %.6f s in fences and PSCW\n",
        "waiting", seconds(totals, OSC_RDMA_LOCKING), seconds(totals, OSC_RDMA_FLUSHING),
        seconds(totals, OSC_RDMA_SYNCHRONIZING));
}

static void print_hints(FILE *out, const osc_rdma_window_t *window, const totals_t *totals)
{
    /* Far above a round trip on any network, so the targets were not answering. */
    const double slow_seconds = 0.0005;
    const int64_t *node = totals->routes[OSC_RDMA_NODE];
    const bool copies = 0 != node[OSC_RDMA_ROUTE_COPY] + node[OSC_RDMA_ROUTE_MAILBOX];
    const bool sends
        = 0
          != node[OSC_RDMA_ROUTE_MESSAGE] + totals->routes[OSC_RDMA_REMOTE][OSC_RDMA_ROUTE_MESSAGE];
    int64_t calls = 0;
    for (size_t kind = 0; kind < OSC_RDMA_KINDS; kind++) {
        calls += totals->calls.operations[kind];
    }

    if (0 != totals->paths.locked_updates && 0 == totals->calls.array_updates && !copies && !sends
        && 0 == (window->domain.wishes & OSC_RDMA_SINGLE_INTRINSIC)) {
        (void) fprintf(out,
                       "  %-17s every accumulate had one element: acc_single_intrinsic would drop "
                       "their lock\n",
                       "hint");
    }
    const int flavor = window->win->w_flavor;
    if (0 != calls && (MPI_WIN_FLAVOR_CREATE == flavor || MPI_WIN_FLAVOR_DYNAMIC == flavor)
        && node[OSC_RDMA_ROUTE_NONE] < window->domain.size) {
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
    const osc_rdma_domain_t *domain = &window->domain;
    totals_t totals = {.calls = window->counters, .paths = domain->counters};
    for (size_t distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        totals.routes[distance][domain->routes[distance]] = 1;
    }
    if (OMPI_SUCCESS
            != osc_rdma_host_allreduce((uint64_t *) &totals, sizeof totals / sizeof(uint64_t),
                                       MPI_SUM, window->report_comm)
        || 0 != domain->rank) {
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
                   domain->size);
    print_routes(out, domain, &totals);
    print_counts(out, &totals);
    print_hints(out, window, &totals);
    if (0 == fclose(out)) {
        (void) fputs(text, stderr);
    }
    free(text);
}
