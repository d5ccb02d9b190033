/* SPDX-License-Identifier: BSD-3-Clause */
/* osc_rdma_report: one table for all ranks, as a window is freed. */
#include "compat/collectives.h"
#include "observe/observe.h"
#include "observe/report/report.h"
#include "observe/report/table.h"
#include "observe/windows.h"

#include <inttypes.h>

/* For each distance, the route of the first rank that has peers there. */
static void gather_routes(const osc_rdma_window_t *window, osc_rdma_routes_t *routes)
{
    const uint64_t rank = (uint64_t) window->context.rank;
    uint64_t speakers[OSC_RDMA_DISTANCES];
    osc_rdma_routes_of(window, routes);
    for (unsigned distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        speakers[distance] = '\0' != routes->lines[distance][0] ? rank : INT_MAX;
    }
    osc_rdma_allreduce(speakers, sizeof speakers, MPI_MIN, window->observers.report_comm);
    for (unsigned distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        if (speakers[distance] != rank) {
            memset(routes->lines[distance], 0, sizeof routes->lines[0]);
        }
    }
    osc_rdma_allreduce(routes, sizeof *routes, MPI_BOR, window->observers.report_comm);
}

static void print_counts(FILE *out, const osc_rdma_totals_t *totals)
{
    const osc_rdma_counters_t *calls = &totals->calls;
    for (size_t kind = 0; kind < OSC_RDMA_KINDS; kind++) {
        if (0 != calls->operations[kind]) {
            (void) fprintf(out, "  %-17s %" PRId64 " calls, %" PRId64 " bytes\n",
                           osc_rdma_kind_names[kind], calls->operations[kind], calls->bytes[kind]);
        }
    }
    osc_rdma_print_atomics(out, totals);
    (void) fprintf(
        out, "  %-17s %.6f s in locks, %.6f s in flushes and unlocks, %.6f s in fences and PSCW\n",
        "waiting", osc_rdma_seconds_in(calls, OSC_RDMA_LOCKING),
        osc_rdma_seconds_in(calls, OSC_RDMA_FLUSHING),
        osc_rdma_seconds_in(calls, OSC_RDMA_SYNCHRONIZING));
}

void osc_rdma_report_window(const osc_rdma_window_t *window)
{
    osc_rdma_totals_t totals = osc_rdma_totals_of(window);
    osc_rdma_routes_t routes;
    osc_rdma_remarks_t remarks;
    gather_routes(window, &routes);
    osc_rdma_allreduce(&totals, sizeof totals, MPI_SUM, window->observers.report_comm);

    /* One write keeps the table whole among other output. */
    char *text = NULL;
    size_t length = 0;
    FILE *out = 0 == window->context.rank ? open_memstream(&text, &length) : NULL;
    if (NULL == out) {
        return;
    }
    (void) fprintf(out, "osc/rdma report for \"%s\", summed over %d ranks\n",
                   osc_rdma_window_name(window).text, window->context.size);
    osc_rdma_remarks_of(window, &remarks);
    osc_rdma_print_routes(out, &routes, &remarks);
    print_counts(out, &totals);
    osc_rdma_print_hints(out, &totals);
    if (0 == fclose(out)) {
        (void) fputs(text, stderr);
    }
    free(text);
}
