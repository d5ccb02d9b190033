/* SPDX-License-Identifier: BSD-3-Clause */
/* What both reports know of a window, and the lines that they share. */
#ifndef OSC_RDMA_OBSERVE_REPORT_TABLE_H
#define OSC_RDMA_OBSERVE_REPORT_TABLE_H

#include "osc_rdma.h"

#include <stdio.h>

/* Summed over ranks and windows, word by word. */
typedef struct {
    osc_rdma_counters_t calls;
    osc_rdma_transport_counters_t transports;
    int64_t with_private_neighbours, copying, sending, single_intrinsic; /* for the hints */
} osc_rdma_totals_t;

/* A line is empty where the rank has no peers. */
typedef struct {
    _Alignas(uint64_t) char lines[OSC_RDMA_DISTANCES][160];
} osc_rdma_routes_t;

/* Lines on devices, and on paths that were given up. */
typedef struct {
    char text[768];
} osc_rdma_remarks_t;

osc_rdma_totals_t osc_rdma_totals_of(const osc_rdma_window_t *window);
void osc_rdma_routes_of(const osc_rdma_window_t *window, osc_rdma_routes_t *routes);
void osc_rdma_remarks_of(const osc_rdma_window_t *window, osc_rdma_remarks_t *remarks);

double osc_rdma_seconds_in(const osc_rdma_counters_t *counters, osc_rdma_timer_t timer);

void osc_rdma_print_routes(FILE *out, const osc_rdma_routes_t *routes,
                           const osc_rdma_remarks_t *remarks);
void osc_rdma_print_atomics(FILE *out, const osc_rdma_totals_t *totals);
void osc_rdma_print_hints(FILE *out, const osc_rdma_totals_t *totals);

#endif
