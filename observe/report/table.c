/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/report/table.h"

#include <inttypes.h>

osc_rdma_totals_t osc_rdma_totals_of(const osc_rdma_window_t *window)
{
    const osc_rdma_context_t *context = &window->context;
    const int flavor = window->win->w_flavor;
    const bool has_own_memory = MPI_WIN_FLAVOR_CREATE == flavor || MPI_WIN_FLAVOR_DYNAMIC == flavor;
    osc_rdma_totals_t totals
        = {.calls = window->counters,
           .transports = context->counters,
           .single_intrinsic = 0 != (context->hints & OSC_RDMA_SINGLE_INTRINSIC)};
    for (int i = 0; i < context->local_count; i++) {
        totals.with_private_neighbours |= has_own_memory && !context->locals[i].mapped;
    }
    for (osc_rdma_iface_t *const *iface = context->ifaces; NULL != *iface; iface++) {
        totals.copying |= (*iface)->needs_accumulate_lock;
        totals.sending |= (*iface)->transport->sends;
    }
    return totals;
}

void osc_rdma_routes_of(const osc_rdma_window_t *window, osc_rdma_routes_t *routes)
{
    *routes = (osc_rdma_routes_t){0};
    for (unsigned distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        osc_rdma_route_t route;
        char name[32];
        if (osc_rdma_usual_route(&window->context, distance, &route, name, sizeof name)) {
            const bool is_split = route.data != route.atomics;
            (void) snprintf(routes->lines[distance], sizeof routes->lines[0], "%-13s %s%s", name,
                            route.data->why,
                            !is_split                     ? ""
                            : window->context.nic_atomics ? ", but all atomics must go by the NIC"
                                                          : "; atomics go by message");
        }
    }
}

static void remark(osc_rdma_remarks_t *remarks, const char *label, const char *text)
{
    const size_t used = strlen(remarks->text);
    (void) snprintf(remarks->text + used, sizeof remarks->text - used, "  %-17s %s\n", label, text);
}

void osc_rdma_remarks_of(const osc_rdma_window_t *window, osc_rdma_remarks_t *remarks)
{
    *remarks = (osc_rdma_remarks_t){0};
    for (osc_rdma_iface_t *const *iface = window->context.ifaces; NULL != *iface; iface++) {
        if (NULL != (*iface)->device) {
            remark(remarks, (*iface)->transport->is_network ? "NIC" : "messages", (*iface)->device);
        }
    }
    for (size_t i = 0; NULL != osc_rdma_transports[i]; i++) {
        if (0 == (osc_rdma_settings.transports >> i & 1)) {
            remark(remarks, "note", "osc_rdma_paths rules some paths out");
            break;
        }
    }
    if ('\0' != window->notes[0]) {
        remark(remarks, "note", window->notes);
    }
}

double osc_rdma_seconds_in(const osc_rdma_counters_t *counters, osc_rdma_timer_t timer)
{
    return 1e-9 * (double) counters->nanoseconds[timer];
}

void osc_rdma_print_routes(FILE *out, const osc_rdma_routes_t *routes,
                           const osc_rdma_remarks_t *remarks)
{
    static const char *const distances[OSC_RDMA_DISTANCES] = {"self", "same node", "other nodes"};
    for (size_t distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        if ('\0' != routes->lines[distance][0]) {
            (void) fprintf(out, "  %-17s %s\n", distances[distance], routes->lines[distance]);
        }
    }
    (void) fputs(remarks->text, out);
}

void osc_rdma_print_atomics(FILE *out, const osc_rdma_totals_t *totals)
{
    (void) fprintf(out, "  %-17s %" PRId64 " native, %" PRId64 " looped, %" PRId64 " locked\n",
                   "atomics", totals->transports.native_atomics, totals->transports.looped_atomics,
                   totals->transports.locked_accumulates);
}

static void hint(FILE *out, const char *text)
{
    (void) fprintf(out, "  %-17s %s\n", "hint", text);
}

void osc_rdma_print_hints(FILE *out, const osc_rdma_totals_t *totals)
{
    /* Far above a round trip on any network, so the targets were not answering. */
    const double slow_seconds = 0.0005;
    const double passive_seconds = osc_rdma_seconds_in(&totals->calls, OSC_RDMA_LOCKING)
                                   + osc_rdma_seconds_in(&totals->calls, OSC_RDMA_FLUSHING);
    int64_t calls = 0;
    for (size_t kind = 0; kind < OSC_RDMA_KINDS; kind++) {
        calls += totals->calls.operations[kind];
    }

    if (0 != totals->transports.locked_accumulates && 0 == totals->calls.array_accumulates
        && 0 == totals->copying && 0 == totals->sending && 0 == totals->single_intrinsic) {
        hint(out, "every accumulate had one element: acc_single_intrinsic would drop their lock");
    }
    if (0 != calls && 0 != totals->with_private_neighbours) {
        hint(out, "with MPI_Win_allocate, ranks on one node would use loads and stores");
    }
    if (0 != totals->sending && !osc_rdma_settings.async_progress && 0 != calls
        && passive_seconds > slow_seconds * (double) calls) {
        hint(out, "targets were slow to answer: if they compute, try osc_rdma_async_progress=1");
    }
}
