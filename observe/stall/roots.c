/* SPDX-License-Identifier: BSD-3-Clause */
/* Puts the causes of a stall into words. */
#include "common/mix.h"
#include "compat/runtime.h"
#include "compat/world.h"
#include "observe/process.h"
#include "observe/stall/graph.h"

#include <stdio.h>

enum { MOST_ROOTS = 8, LONGEST_CYCLE = 16, MOST_BEHIND = 4, MOST_SHOWN = 32 };

typedef struct {
    osc_rdma_graph_t graph;
    FILE *out;
    const osc_rdma_state_t *shown[MOST_SHOWN];
    int shown_count;
    osc_rdma_told_t *told;
    bool is_news;
} finding_t;

static void print_wait(FILE *out, const osc_rdma_state_t *state, int rank, int awaited)
{
    (void) fprintf(out, "rank %d has waited %.0f s in %s", rank, 1e-9 * (double) state->nanoseconds,
                   state->call);
    if ('\0' != state->name.text[0]) {
        (void) fprintf(out, " on \"%s\"", state->name.text);
    }
    (void) fprintf(out, " for %s", state->what);
    if (state->names_awaited && awaited >= 0) {
        (void) fprintf(out, " rank %d", awaited);
    } else if (state->names_awaited) {
        (void) fputs(" other ranks", out);
    }
    (void) fputc('\n', out);
}

static bool is_shown(const finding_t *finding, const osc_rdma_state_t *state)
{
    for (int i = 0; i < finding->shown_count; i++) {
        if (state->window == finding->shown[i]->window
            && 0 == strcmp(state->call, finding->shown[i]->call)) {
            return true;
        }
    }
    return false;
}

static void show_wait(finding_t *finding, const char *lead, int rank, int awaited)
{
    const osc_rdma_state_t *state = &finding->graph.states[rank];
    (void) fputs(0 == finding->shown_count ? "osc/rdma: " : lead, finding->out);
    print_wait(finding->out, state, rank, awaited);
    if (finding->shown_count < MOST_SHOWN) {
        finding->shown[finding->shown_count++] = state;
    }
}

/* Returns whether the process watches for stalls, and so answers when it can. */
static bool print_process(FILE *out, int rank)
{
    const osc_rdma_process_t process = osc_rdma_process_of(rank);
    (void) fprintf(out, "rank %d", rank);
    if (process.watches) {
        (void) fprintf(out, " (host %s, process %d)", process.host, process.pid);
    }
    return process.watches;
}

static void note_cause(finding_t *finding, uint64_t cause)
{
    const osc_rdma_graph_t *graph = &finding->graph;
    for (const osc_rdma_state_t *state = graph->states; state < graph->states + graph->count;
         state++) {
        for (size_t i = 0; i < state->told.count; i++) {
            if (cause == state->told.causes[i]) {
                return;
            }
        }
    }
    if (finding->told->count < OSC_RDMA_MOST_TOLD) {
        finding->told->causes[finding->told->count++] = cause;
        finding->is_news = true;
    }
}

static void show_root(finding_t *finding, int rank)
{
    static const char *const activities[] = {
        [OSC_RDMA_SILENT] = "is outside MPI",
        [OSC_RDMA_IN_MPI] = "is inside MPI, but in no one-sided wait",
        [OSC_RDMA_FINALIZING] = "is in MPI_Finalize",
    };
    const osc_rdma_node_t *node = &finding->graph.nodes[rank];
    const osc_rdma_state_t *waiter = &finding->graph.states[node->waiter];
    if (0 == finding->shown_count
        || (waiter != finding->shown[finding->shown_count - 1]
            && !(OSC_RDMA_FOR_GATHERING == waiter->activity && is_shown(finding, waiter)))) {
        show_wait(finding, "  ", node->waiter, rank);
    }
    (void) fputs(node->is_certain ? "  awaited: " : "  perhaps awaited: ", finding->out);
    const bool watches = print_process(finding->out, rank);
    (void) fprintf(finding->out, ", which %s\n",
                   watches ? activities[finding->graph.states[rank].activity]
                           : "runs without osc_rdma_stall_seconds");
    note_cause(finding, osc_rdma_mix((uint64_t) rank + 1));
}

static bool is_root(const osc_rdma_graph_t *graph, int rank)
{
    return graph->nodes[rank].is_reached && !osc_rdma_state_waits(&graph->states[rank]);
}

static void show_roots(finding_t *finding)
{
    const osc_rdma_graph_t *graph = &finding->graph;
    int roots = 0;
    for (int certain = 1; certain >= 0; certain--) {
        for (int rank = 0; rank < graph->count; rank++) {
            if (is_root(graph, rank) && certain == graph->nodes[rank].is_certain
                && ++roots <= MOST_ROOTS) {
                show_root(finding, rank);
            }
        }
    }
    if (roots > MOST_ROOTS) {
        (void) fprintf(finding->out, "  awaited: %d more\n", roots - MOST_ROOTS);
    }
}

static void show_cycle(finding_t *finding, osc_rdma_cycle_t cycle)
{
    const osc_rdma_node_t *nodes = finding->graph.nodes;
    int *ranks = osc_rdma_essential(malloc((size_t) finding->graph.count * sizeof *ranks));
    int *first = ranks + finding->graph.count;
    int length = 0;
    uint64_t cause = 0;
    for (int rank = cycle.last; 0 == length || *first != cycle.first; rank = nodes[rank].parent) {
        *--first = rank;
        length++;
        cause += osc_rdma_mix(~(uint64_t) rank);
    }
    for (int i = 0; i < length && i < LONGEST_CYCLE; i++) {
        show_wait(finding, "  ", first[i], first[(i + 1) % length]);
    }
    (void) fputs("  deadlock, in a cycle: ", finding->out);
    for (int i = 0; i < length && i < LONGEST_CYCLE; i++) {
        (void) print_process(finding->out, first[i]);
        (void) fputs(" -> ", finding->out);
    }
    (void) fprintf(finding->out, "%srank %d\n", length > LONGEST_CYCLE ? "... -> " : "",
                   cycle.first);
    note_cause(finding, cause);
    free(ranks);
}

/* One whom it awaits, and who waits in turn if any does; or -1. */
static int next_in_chain(const osc_rdma_graph_t *graph, const osc_rdma_node_t *node)
{
    int next = -1;
    for (size_t i = 0; i < node->edge_count && (next < 0 || is_root(graph, next)); i++) {
        next = graph->edges[node->first_edge + i].rank;
    }
    return next;
}

/* One wait for each other call that is held up. */
static void show_rest(finding_t *finding)
{
    const osc_rdma_graph_t *graph = &finding->graph;
    int waiting = 0;
    for (int rank = 0, behind = 0; rank < graph->count; rank++) {
        const osc_rdma_node_t *node = &graph->nodes[rank];
        const osc_rdma_state_t *state = &graph->states[rank];
        waiting += osc_rdma_state_waits(state);
        if (node->is_reached && osc_rdma_state_waits(state) && behind < MOST_BEHIND
            && !is_shown(finding, state)) {
            if (0 == finding->shown_count) {
                note_cause(finding, state->window);
            }
            show_wait(finding, "  also: ", rank, next_in_chain(graph, node));
            behind++;
        }
    }
    (void) fprintf(finding->out, "  waiting in one-sided calls: %d of %d processes\n", waiting,
                   graph->count);
}

/* One write keeps the text whole among other output. */
static void print_and_free(FILE *out, char **text, bool prints)
{
    if (0 == fclose(out) && prints) {
        (void) fputs(*text, stderr);
    }
    free(*text);
}

bool osc_rdma_tell_roots(const osc_rdma_state_t *states, int count, osc_rdma_told_t *told)
{
    char *text = NULL;
    size_t length = 0;
    finding_t finding = {.out = osc_rdma_essential(open_memstream(&text, &length)), .told = told};
    osc_rdma_graph_build(&finding.graph, states, count);
    for (int i = 0; i < finding.graph.cycle_count; i++) {
        show_cycle(&finding, finding.graph.cycles[i]);
    }
    show_roots(&finding);
    show_rest(&finding);
    osc_rdma_graph_free(&finding.graph);
    print_and_free(finding.out, &text, finding.is_news);
    return finding.is_news;
}

void osc_rdma_tell_wait(const osc_rdma_state_t *state)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = osc_rdma_essential(open_memstream(&text, &length));
    (void) fputs("osc/rdma: ", out);
    print_wait(out, state, osc_rdma_world_rank(),
               OSC_RDMA_FOR_RANKS == state->activity && 0 != state->range_count
                   ? state->ranks[0].first
                   : -1);
    print_and_free(out, &text, true);
}
