/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/stall/graph.h"

#include "compat/runtime.h"

/* Goes through the ranks that a state names. */
typedef struct {
    const osc_rdma_state_t *state;
    size_t range;
    int rank;
} ranks_t;

static ranks_t ranks_of(const osc_rdma_state_t *state)
{
    return (ranks_t){state, 0, -1};
}

static bool next_rank(ranks_t *ranks, int count)
{
    for (; ranks->range < ranks->state->range_count; ranks->range++, ranks->rank = -1) {
        const osc_rdma_rank_range_t *range = &ranks->state->ranks[ranks->range];
        ranks->rank = ranks->rank < 0 ? range->first : ranks->rank + range->step;
        if (ranks->rank <= range->last && ranks->rank < count) {
            return true;
        }
    }
    return false;
}

static void add_edge(osc_rdma_graph_t *graph, int rank, bool is_certain)
{
    if (graph->edge_count == graph->edge_room) {
        graph->edge_room = 2 * graph->edge_room + 16;
        graph->edges
            = osc_rdma_essential(realloc(graph->edges, graph->edge_room * sizeof *graph->edges));
    }
    graph->edges[graph->edge_count++] = (osc_rdma_edge_t){rank, is_certain};
}

static bool is_in_the_way(const osc_rdma_state_t *state, osc_rdma_held_lock_t wanted)
{
    for (const osc_rdma_held_lock_t *held = state->held; held < state->held + state->held_count;
         held++) {
        if (held->window == wanted.window && (held->exclusive || wanted.exclusive)
            && (held->target == wanted.target || OSC_RDMA_EVERY_TARGET == held->target
                || OSC_RDMA_EVERY_TARGET == wanted.target)) {
            return true;
        }
    }
    return false;
}

static bool waits_alike(const osc_rdma_state_t *one, const osc_rdma_state_t *other)
{
    return one->activity == other->activity && one->window == other->window
           && one->wanted.target == other->wanted.target;
}

static bool certainly_awaits(const osc_rdma_state_t *state, const osc_rdma_state_t *other)
{
    switch (state->activity) {
    case OSC_RDMA_FOR_RANKS:
        return true;
    case OSC_RDMA_FOR_GATHERING:
        return !waits_alike(state, other);
    case OSC_RDMA_FOR_HOLDERS:
        return is_in_the_way(other, state->wanted);
    default:
        return false;
    }
}

/* Whoever is not accounted for must be among those that have not answered. */
static void add_suspects(osc_rdma_graph_t *graph, const osc_rdma_state_t *state, size_t unknown)
{
    const size_t first = graph->edge_count;
    for (ranks_t ranks = ranks_of(state); next_rank(&ranks, graph->count);) {
        if (OSC_RDMA_SILENT == graph->states[ranks.rank].activity) {
            add_edge(graph, ranks.rank, false);
        }
    }
    for (size_t i = first; i < graph->edge_count; i++) {
        graph->edges[i].is_certain = graph->edge_count - first <= unknown;
    }
}

/* All ranks of a fence wait for the same ones, so they share the edges of the first. */
static bool share_edges(osc_rdma_graph_t *graph, int rank)
{
    const osc_rdma_state_t *state = &graph->states[rank];
    for (ranks_t ranks = ranks_of(state);
         OSC_RDMA_FOR_GATHERING == state->activity && next_rank(&ranks, graph->count);) {
        if (ranks.rank < rank && waits_alike(state, &graph->states[ranks.rank])) {
            graph->nodes[rank] = graph->nodes[ranks.rank];
            return true;
        }
    }
    return false;
}

static void add_edges(osc_rdma_graph_t *graph, int rank)
{
    const osc_rdma_state_t *state = &graph->states[rank];
    osc_rdma_node_t *node = &graph->nodes[rank];
    node->first_edge = graph->edge_count;
    for (ranks_t ranks = ranks_of(state); next_rank(&ranks, graph->count);) {
        if (ranks.rank != rank && certainly_awaits(state, &graph->states[ranks.rank])) {
            add_edge(graph, ranks.rank, true);
        }
    }
    const size_t known = graph->edge_count - node->first_edge;
    if (OSC_RDMA_FOR_ANY_OF == state->activity) {
        add_suspects(graph, state, 0);
    } else if (OSC_RDMA_FOR_HOLDERS == state->activity && known < (size_t) state->holders) {
        add_suspects(graph, state, (size_t) state->holders - known);
    }
    node->edge_count = graph->edge_count - node->first_edge;
}

/* Than the wait by which that rank is known so far. A barrier waits for everybody, so says least.
 */
static bool says_more(const osc_rdma_graph_t *graph, int rank, osc_rdma_edge_t edge)
{
    const osc_rdma_node_t *next = &graph->nodes[edge.rank];
    if (next->waiter < 0 || edge.is_certain != next->is_certain) {
        return next->waiter < 0 || edge.is_certain;
    }
    return OSC_RDMA_FOR_GATHERING == graph->states[next->waiter].activity
           && OSC_RDMA_FOR_GATHERING != graph->states[rank].activity;
}

/* Returns the rank at which the search goes on. */
static int follow_edge(osc_rdma_graph_t *graph, int rank)
{
    osc_rdma_node_t *node = &graph->nodes[rank];
    const osc_rdma_edge_t edge = graph->edges[node->first_edge + node->next_edge++];
    osc_rdma_node_t *next = &graph->nodes[edge.rank];
    if (says_more(graph, rank, edge)) {
        next->waiter = rank;
        next->is_certain = edge.is_certain;
    }
    if (next->is_on_path && graph->cycle_count < OSC_RDMA_MOST_CYCLES) {
        graph->cycles[graph->cycle_count++] = (osc_rdma_cycle_t){edge.rank, rank};
    }
    if (next->is_reached) {
        return rank;
    }
    next->is_reached = next->is_on_path = true;
    next->parent = rank;
    return edge.rank;
}

static void search_from(osc_rdma_graph_t *graph, int rank)
{
    graph->nodes[rank].is_reached = graph->nodes[rank].is_on_path = true;
    while (rank >= 0) {
        osc_rdma_node_t *node = &graph->nodes[rank];
        if (node->next_edge < node->edge_count) {
            rank = follow_edge(graph, rank);
        } else {
            node->is_on_path = false;
            rank = node->parent;
        }
    }
}

void osc_rdma_graph_build(osc_rdma_graph_t *graph, const osc_rdma_state_t *states, int count)
{
    const uint64_t stall = (uint64_t) osc_rdma_settings.stall_seconds * 1000000000;
    *graph = (osc_rdma_graph_t){.states = states,
                                .count = count,
                                .nodes
                                = osc_rdma_essential(calloc((size_t) count, sizeof *graph->nodes))};
    for (int rank = 0; rank < count; rank++) {
        graph->nodes[rank].waiter = graph->nodes[rank].parent = -1;
        if (!share_edges(graph, rank)) {
            add_edges(graph, rank);
        }
    }
    for (int rank = 0; rank < count; rank++) {
        if (!graph->nodes[rank].is_reached && states[rank].nanoseconds >= stall) {
            search_from(graph, rank);
        }
    }
}

void osc_rdma_graph_free(osc_rdma_graph_t *graph)
{
    free(graph->nodes);
    free(graph->edges);
}
