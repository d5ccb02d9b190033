/* SPDX-License-Identifier: BSD-3-Clause */
/* Who waits for whom, and where that leads: to ranks that wait for nobody, or round in a cycle. */
#ifndef OSC_RDMA_OBSERVE_STALL_GRAPH_H
#define OSC_RDMA_OBSERVE_STALL_GRAPH_H

#include "observe/stall/state.h"

enum { OSC_RDMA_MOST_CYCLES = 4 };

typedef struct {
    int rank;
    bool is_certain;
} osc_rdma_edge_t;

typedef struct {
    size_t first_edge, edge_count, next_edge;
    bool is_reached; /* from a rank that has stalled */
    bool is_on_path;
    bool is_certain; /* that `waiter` waits for it */
    int waiter;      /* or -1 */
    int parent;      /* in the search */
} osc_rdma_node_t;

/* `last` waits for `first`, and is reached from it by way of its parents. */
typedef struct {
    int first, last;
} osc_rdma_cycle_t;

typedef struct {
    const osc_rdma_state_t *states;
    int count;
    osc_rdma_node_t *nodes;
    osc_rdma_edge_t *edges;
    size_t edge_count, edge_room;
    osc_rdma_cycle_t cycles[OSC_RDMA_MOST_CYCLES];
    int cycle_count;
} osc_rdma_graph_t;

void osc_rdma_graph_build(osc_rdma_graph_t *graph, const osc_rdma_state_t *states, int count);
void osc_rdma_graph_free(osc_rdma_graph_t *graph);

#endif
