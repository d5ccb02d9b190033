/* SPDX-License-Identifier: BSD-3-Clause */
/* The collective steps that make a window. */
#include "compat/accelerator.h"
#include "compat/collectives.h"
#include "compat/runtime.h"
#include "memory/descriptors.h"
#include "protocol/attached.h"
#include "protocol/record.h"
#include "window/setup.h"

#include <stdio.h>

enum { LARGEST_SMALL_WINDOW = 32, TERMS = sizeof(osc_rdma_terms_t) / sizeof(uint64_t) };

/* The bits that some rank has, and those that some rank lacks. */
typedef struct {
    osc_rdma_terms_t some_have, some_lack;
} summary_t;

static void summarise(summary_t *summary, const osc_rdma_terms_t *terms)
{
    for (size_t i = 0; i < TERMS; i++) {
        ((uint64_t *) &summary->some_have)[i] |= ((const uint64_t *) terms)[i];
        ((uint64_t *) &summary->some_lack)[i] |= ~((const uint64_t *) terms)[i];
    }
}

#define DIFFERS(summary, term) (0 != ((summary)->some_have.term & (summary)->some_lack.term))

/* Their size follows the node's ranks, not the job's. */
static void survey_node(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    size_t room = 0;
    assert(0 == context->local_count);
    for (int rank = 0; rank < context->size; rank++) {
        if (osc_rdma_ompi_is_local(context->group, rank)) {
            if ((size_t) context->local_count == room) {
                room = 2 * room + LARGEST_SMALL_WINDOW;
                setup->local_ranks
                    = osc_rdma_essential(realloc(setup->local_ranks, room * sizeof(int)));
            }
            context->local_index
                = rank == context->rank ? context->local_count : context->local_index;
            setup->local_ranks[context->local_count++] = rank;
        }
    }
    assert(NULL != setup->local_ranks);
    setup->mine.leader = setup->local_ranks[0];
    setup->is_small
        = context->size <= LARGEST_SMALL_WINDOW || context->local_count == context->size;
    setup->proposals = osc_rdma_essential(
        calloc((size_t) (setup->is_small ? context->size : context->local_count),
               sizeof(osc_rdma_proposal_t)));
}

static unsigned first_capabilities(const osc_rdma_setup_t *setup)
{
    const osc_rdma_context_t *context = setup->context;
    return osc_rdma_settings.transports | osc_rdma_settings.transports << OSC_RDMA_MOST_TRANSPORTS
           | OSC_RDMA_CAN_SHARE | OSC_RDMA_CAN_SHARE_NAMELESS | OSC_RDMA_CAN_USE_ARENAS
           | OSC_RDMA_CAN_MAP_HEAPS | OSC_RDMA_CAN_GO_ON
           | (context->local_count == context->size ? OSC_RDMA_ON_ONE_NODE : 0)
           | (context->on_device ? 0 : OSC_RDMA_IN_HOST_MEMORY);
}

static void take_losses(osc_rdma_setup_t *setup, uint64_t lost)
{
    if (0
        != (lost & setup->capabilities
            & ~(setup->lost | OSC_RDMA_CAN_GO_ON | OSC_RDMA_IN_HOST_MEMORY))) {
        (void) osc_rdma_setup_lose(setup, 0, "another rank ruled out a path");
    }
    setup->capabilities &= ~(unsigned) lost;
    setup->lost = 0;
}

/* True if no rank has lost anything. Otherwise all go without what any has lost. Either way, the
 * sizes become a bound on every rank's. */
static bool agree(osc_rdma_setup_t *setup, uint64_t *address_bytes, uint64_t *key_bytes)
{
    uint64_t all[]
        = {setup->lost, NULL != key_bytes ? *address_bytes : 0, NULL != key_bytes ? *key_bytes : 0};
    osc_rdma_allreduce(all, sizeof all, MPI_BOR, setup->request->comm);
    take_losses(setup, all[0]);
    if (NULL != key_bytes) {
        *address_bytes = all[1];
        *key_bytes = osc_rdma_min(all[2], OSC_RDMA_LARGEST_KEY);
    }
    return 0 == all[0];
}

static bool agree_on_node(osc_rdma_setup_t *setup)
{
    const osc_rdma_context_t *context = setup->context;
    int found = 0;
    bool agreed = true;
    for (int rank = 0; rank < context->size && setup->is_small; rank++) {
        if (setup->proposals[rank].leader == setup->mine.leader) {
            agreed = agreed && found < context->local_count && rank == setup->local_ranks[found];
            found++;
        }
    }
    return !setup->is_small || (agreed && found == context->local_count)
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON,
                                  "the ranks disagree on which of them share a node");
}

static void drop_network_atomics(osc_rdma_setup_t *setup)
{
    for (size_t i = 0; NULL != osc_rdma_transports[i]; i++) {
        if (osc_rdma_transports[i] == setup->context->network->transport) {
            (void) osc_rdma_setup_lose(setup, osc_rdma_can_use_atomics_of(i),
                                       "the ranks have different devices for RDMA");
        }
    }
}

/* True if all ranks have planned from the same capabilities. */
static bool exchange_proposals(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    ompi_communicator_t *comm = setup->request->comm;
    summary_t summary = {0};
    setup->mine.terms.capabilities = setup->capabilities;
    if (setup->is_small) {
        osc_rdma_allgather(&setup->mine, setup->proposals, sizeof setup->mine, comm);
        for (int rank = 0; rank < context->size; rank++) {
            summarise(&summary, &setup->proposals[rank].terms);
        }
    } else {
        summarise(&summary, &setup->mine.terms);
        osc_rdma_allreduce(&summary, sizeof summary, MPI_BOR, comm);
    }
    if (DIFFERS(&summary, wire_version)) {
        (void) osc_rdma_setup_lose(
            setup, OSC_RDMA_CAN_GO_ON,
            "the ranks run builds of osc-rdma with different wire versions; this one has %d",
            OSC_RDMA_WIRE_VERSION);
        setup->capabilities = 0;
        return false;
    }
    const bool agreed = !DIFFERS(&summary, capabilities) && osc_rdma_can(setup, OSC_RDMA_CAN_GO_ON);
    if (agreed && DIFFERS(&summary, signature)) {
        drop_network_atomics(setup);
    }
    const bool goes_on = agreed && 0 == setup->lost;
    take_losses(setup, summary.some_lack.capabilities | setup->lost);
    context->hints = (unsigned) ~summary.some_lack.hints;
    setup->infos_are_equal = !DIFFERS(&summary, info.size) && !DIFFERS(&summary, info.disp_unit)
                             && !DIFFERS(&summary, info.id);
    if (goes_on && !setup->is_small) {
        osc_rdma_allgather_among(setup->local_ranks, context->local_count, &setup->mine,
                                 setup->proposals, sizeof setup->mine, comm);
    }
    return goes_on;
}

void osc_rdma_window_dismantle(osc_rdma_window_t *window)
{
    osc_rdma_context_t *context = &window->context;
    if (NULL != context->attached) {
        osc_rdma_detach_all(context);
    }
    osc_rdma_peers_free(context, osc_rdma_peer_free);
    for (osc_rdma_iface_t **iface = context->ifaces; NULL != *iface; *iface++ = NULL) {
        (*iface)->transport->close(*iface);
    }
    osc_rdma_memory_free(window);
    free(context->attached);
    context->attached = NULL;
    context->network = NULL;
}

static void plan_until_it_holds(osc_rdma_setup_t *setup)
{
    do {
        setup->capabilities &= ~setup->lost;
        setup->lost = 0;
        osc_rdma_window_dismantle(setup->window);
    } while (osc_rdma_can(setup, OSC_RDMA_CAN_GO_ON) && !osc_rdma_setup_plan(setup));
}

/* Addresses and keys have a size only once every rank has registered its memory. */
static bool make_table(osc_rdma_setup_t *setup, bool going_well)
{
    osc_rdma_context_t *context = setup->context;
    osc_rdma_iface_t *network = context->network;
    uint64_t address_bytes = NULL != network && going_well ? network->address_bytes : 0;
    uint64_t key_bytes = NULL != network && going_well ? network->key_bytes : 0;
    if (!agree(setup, &address_bytes, &key_bytes)) {
        return false;
    }
    if (NULL != network) {
        network->address_bytes = address_bytes;
        network->key_bytes = key_bytes;
    }
    context->peer_info_bytes = 0 == address_bytes && setup->infos_are_equal
                                   ? 0
                                   : sizeof(osc_rdma_peer_info_t) + address_bytes + 2 * key_bytes;
    if (!setup->is_small && 0 != context->peer_info_bytes) {
        (void) osc_rdma_setup_make_table(setup);
        if (!agree(setup, NULL, NULL)) {
            return false;
        }
    } else if (!osc_rdma_setup_make_table(setup)) {
        osc_rdma_abort("out of memory");
    }
    osc_rdma_setup_fill_table(setup);
    /* The node's first rank has written it by then. */
    return setup->is_small || 0 == context->peer_info_bytes || agree(setup, NULL, NULL);
}

static bool attempt(osc_rdma_setup_t *setup)
{
    plan_until_it_holds(setup);
    return exchange_proposals(setup)
           && make_table(setup, agree_on_node(setup) && osc_rdma_setup_memory(setup)
                                    && osc_rdma_setup_prepare(setup));
}

static void note_ifaces(osc_rdma_context_t *context)
{
    bool needs_lock = false;
    int polls = 0;
    for (osc_rdma_iface_t **iface = context->ifaces; NULL != *iface; iface++) {
        context->serves_from_progress |= (*iface)->serves_from_progress;
        context->waits_on_progress |= (*iface)->waits_on_progress;
        needs_lock |= (*iface)->needs_accumulate_lock;
        if (NULL != (*iface)->poll) {
            context->polled = *iface;
            polls++;
        }
    }
    context->waits_on_progress |= polls > 1;
    /* No CPU's atomic reaches an accelerator, and a dynamic window may get such memory later. Only
     * a target's own node has its CPUs update it, so nodes need not agree. */
    needs_lock
        |= !context->nic_atomics
           && (context->any_on_device || (context->dynamic && osc_rdma_accelerator_present()));
    context->lock_free = 0 != (context->hints & OSC_RDMA_SINGLE_INTRINSIC) && !needs_lock;
}

static void start_serving(const osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    osc_rdma_segment_close(&setup->window->memory.segment);
    note_ifaces(context);
    if (context->dynamic) {
        context->attached = osc_rdma_essential(calloc(1, sizeof *context->attached));
    }
    for (osc_rdma_iface_t **iface = context->ifaces; NULL != *iface; iface++) {
        if (NULL != (*iface)->transport->start) {
            (*iface)->transport->start(*iface, setup->request->comm);
        }
    }
    context->self = osc_rdma_essential(osc_rdma_peer(context, context->rank));
    OSC_RDMA_STORE(&context->ready, true);
}

/* One rank speaks for all: the first of those that have met the most trouble. */
static void report_failure(const osc_rdma_setup_t *setup)
{
    const osc_rdma_context_t *context = setup->context;
    const char *notes = setup->window->notes;
    const uint64_t mine = (uint64_t) setup->causes << 32 | (uint32_t) ~context->rank;
    uint64_t speaker = mine;
    osc_rdma_allreduce(&speaker, sizeof speaker, MPI_MAX, setup->request->comm);
    if (mine == speaker) {
        osc_rdma_help("no-window", context->rank, opal_process_info.nodename, notes);
    }
    /* Under a fatal error handler the first rank to return ends the job. */
    osc_rdma_allreduce(&speaker, sizeof speaker, MPI_MAX, setup->request->comm);
}

bool osc_rdma_negotiate(osc_rdma_window_t *window, const osc_rdma_window_request_t *request)
{
    osc_rdma_context_t *context = &window->context;
    osc_rdma_setup_t setup = {.window = window, .context = context, .request = request};
    context->group = request->comm->c_local_group;
    context->rank = ompi_comm_rank(request->comm);
    context->size = ompi_comm_size(request->comm);
    context->ends_with_world = osc_rdma_ompi_ends_with_world(request->comm);
    context->make_peer = osc_rdma_peer_make;
    context->dynamic = MPI_WIN_FLAVOR_DYNAMIC == request->flavor;
    context->bytes = request->bytes;
    context->on_device = 0 != request->bytes && osc_rdma_accelerator_owns(request->base);

    survey_node(&setup);
    if (context->local_count < context->size) {
        osc_rdma_plug_standard_descriptors();
    }
    setup.capabilities = first_capabilities(&setup);
    if (!osc_rdma_context_register(context) || request->out_of_memory) {
        (void) osc_rdma_setup_lose(&setup, OSC_RDMA_CAN_GO_ON, "out of memory");
    }
    setup.mine.terms
        = (osc_rdma_terms_t){.wire_version = OSC_RDMA_WIRE_VERSION,
                             .hints = request->hints,
                             .info = {request->bytes, request->disp_unit, context->id}};
    setup.mine.alignment = request->alignment;

    bool made;
    while (!(made = attempt(&setup)) && osc_rdma_can(&setup, OSC_RDMA_CAN_GO_ON)) {
    }
    if (made) {
        start_serving(&setup);
    } else {
        report_failure(&setup);
        osc_rdma_context_unregister(context);
        osc_rdma_window_dismantle(window);
    }
    free(setup.proposals);
    free(setup.local_ranks);
    return made;
}
