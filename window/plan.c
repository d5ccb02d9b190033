/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses a window's atomicity domain, and the transports that it needs. */
#include "window/setup.h"

#include <stdarg.h>
#include <stdio.h>

enum { EVERYTHING = OSC_RDMA_DATA | OSC_RDMA_ATOMICS };

bool osc_rdma_setup_lose(osc_rdma_setup_t *setup, unsigned capabilities, const char *format, ...)
{
    char *notes = setup->window->notes;
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    if (NULL == strstr(notes, cause)) {
        const size_t used = strlen(notes);
        OSC_RDMA_VERBOSE(10, "%s", cause);
        (void) snprintf(notes + used, sizeof setup->window->notes - used, "%s%s",
                        0 != used ? "; " : "", cause);
        setup->causes += 0 != capabilities;
    }
    setup->lost |= capabilities;
    return false;
}

static size_t index_of(const osc_rdma_transport_t *transport)
{
    size_t index = 0;
    while (osc_rdma_transports[index] != transport) {
        index++;
    }
    return index;
}

/* Notes what kinds of transport are allowed. Returns whether CPUs could serve private memory. */
static bool survey_transports(const osc_rdma_setup_t *setup, bool *maps_controls)
{
    osc_rdma_context_t *context = setup->context;
    bool serves_private_memory = false;
    context->may_map = context->may_send = *maps_controls = false;
    for (size_t i = 0; NULL != osc_rdma_transports[i]; i++) {
        const osc_rdma_transport_t *transport = osc_rdma_transports[i];
        if (osc_rdma_can(setup, osc_rdma_can_use(i))) {
            context->may_map |= transport->maps_memory;
            context->may_send |= transport->sends;
            *maps_controls |= transport->maps_controls;
            serves_private_memory |= !transport->maps_memory && !transport->is_network;
        }
    }
    return serves_private_memory;
}

static unsigned distances_in_use(const osc_rdma_context_t *context)
{
    return 1U << OSC_RDMA_SELF | (unsigned) (context->local_count > 1) << OSC_RDMA_NODE
           | (unsigned) (context->local_count < context->size) << OSC_RDMA_OTHER_NODES;
}

/* Returns the distances at which the iface adds something to `covered`, and adds it. */
static unsigned cover(const osc_rdma_iface_t *iface, bool node_is_mapped, unsigned *covered)
{
    unsigned distances = 0;
    for (unsigned distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        const osc_rdma_place_t place
            = {-1, distance,
               OSC_RDMA_SELF == distance || (OSC_RDMA_NODE == distance && node_is_mapped)};
        const unsigned reach = 0 != (distances_in_use(iface->context) >> distance & 1)
                                   ? iface->transport->reach(iface, place)
                                   : 0;
        distances |= (unsigned) (0 != (reach & ~covered[distance])) << distance;
        /* One that moves only the data may not reach every rank there. */
        covered[distance] |= EVERYTHING == reach ? reach : 0;
    }
    return distances;
}

static unsigned uncovered(const osc_rdma_context_t *context, const unsigned *covered)
{
    unsigned distances = 0;
    for (unsigned distance = 0; distance < OSC_RDMA_DISTANCES; distance++) {
        distances |= (unsigned) (EVERYTHING != covered[distance]) << distance;
    }
    return distances & distances_in_use(context);
}

static void add_iface(osc_rdma_context_t *context, osc_rdma_iface_t *iface)
{
    size_t count = 0;
    while (NULL != context->ifaces[count]) {
        count++;
    }
    context->ifaces[count] = iface;
    if (iface->transport->is_network) {
        context->network = iface;
    }
}

/* A NIC that only moves data may be missing on some ranks; the others keep theirs. */
static bool open_iface(osc_rdma_setup_t *setup, size_t index, unsigned *covered)
{
    static const uint64_t no_greeting[4];
    osc_rdma_context_t *context = setup->context;
    const osc_rdma_transport_t *transport = osc_rdma_transports[index];
    osc_rdma_reason_t reason;
    reason.text[0] = '\0';
    osc_rdma_iface_t *iface = transport->open(context, &reason);
    if (NULL == iface) {
        const unsigned lost = !transport->is_network ? osc_rdma_can_use(index)
                              : context->nic_atomics ? osc_rdma_can_use_atomics_of(index)
                                                     : 0;
        if ('\0' != reason.text[0]) {
            (void) osc_rdma_setup_lose(setup, transport->maps_memory ? OSC_RDMA_CAN_GO_ON : lost,
                                       "%s", reason.text);
        }
        return 0 == setup->lost;
    }
    iface->transport = transport;
    iface->context = context;
    iface->distances = cover(iface, setup->data_in_segment, covered);
    add_iface(context, iface);
    if (0 != memcmp(iface->greeting, no_greeting, sizeof no_greeting)) {
        memcpy(setup->mine.greeting, iface->greeting, sizeof iface->greeting);
    }
    return true;
}

static bool may_open(const osc_rdma_setup_t *setup, size_t index, const unsigned *covered)
{
    const osc_rdma_context_t *context = setup->context;
    const osc_rdma_transport_t *transport = osc_rdma_transports[index];
    if (0 == (transport->distances & uncovered(context, covered))) {
        return false;
    }
    if (!transport->is_network) {
        return transport->maps_memory
               || (!context->nic_atomics && osc_rdma_can(setup, osc_rdma_can_use(index)));
    }
    return NULL == context->network && osc_rdma_can(setup, osc_rdma_can_use(index))
           && (context->nic_atomics ? osc_rdma_can(setup, osc_rdma_can_use_atomics_of(index))
                                    : context->local_count < context->size);
}

static bool open_ifaces(osc_rdma_setup_t *setup)
{
    unsigned covered[OSC_RDMA_DISTANCES] = {0};
    for (size_t i = 0; NULL != osc_rdma_transports[i]; i++) {
        if (may_open(setup, i, covered) && !open_iface(setup, i, covered)) {
            return false;
        }
    }
    return 0 == uncovered(setup->context, covered)
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON,
                                  "none of the paths in osc_rdma_paths reaches all ranks");
}

static bool may_have_nic(const osc_rdma_setup_t *setup)
{
    bool may = false;
    for (size_t i = 0; NULL != osc_rdma_transports[i]; i++) {
        may |= osc_rdma_transports[i]->is_network
               && osc_rdma_can(setup, osc_rdma_can_use(i) | osc_rdma_can_use_atomics_of(i));
    }
    return may;
}

bool osc_rdma_setup_plan(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    const int flavor = setup->request->flavor;
    const bool can_share = context->local_count > 1 && osc_rdma_can(setup, OSC_RDMA_CAN_SHARE);
    const bool on_one_node = osc_rdma_can(setup, OSC_RDMA_ON_ONE_NODE);
    bool maps_controls;
    const bool cpus_serve = survey_transports(setup, &maps_controls);
    if (MPI_WIN_FLAVOR_SHARED == flavor && context->size > 1 && !(can_share && on_one_node)) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "the ranks %s",
                                   on_one_node ? "cannot all share memory"
                                               : "of a shared window are on several nodes");
    }
    setup->data_in_segment = can_share
                             && (MPI_WIN_FLAVOR_SHARED == flavor
                                 || (MPI_WIN_FLAVOR_ALLOCATE == flavor && context->may_map));
    setup->table_in_segment = can_share && !setup->is_small;
    context->any_on_device = !osc_rdma_can(setup, OSC_RDMA_IN_HOST_MEMORY);
    context->nic_atomics
        = may_have_nic(setup) && !(on_one_node && cpus_serve && !context->any_on_device);
    context->controls_mapped
        = !context->nic_atomics
          && (1 == context->local_count
              || (maps_controls
                  && (setup->data_in_segment || osc_rdma_can(setup, OSC_RDMA_CAN_USE_ARENAS))));
    if (!open_ifaces(setup)) {
        return false;
    }
    setup->mine.terms.signature = context->nic_atomics ? context->network->signature : 0;
    return osc_rdma_setup_propose_memory(setup);
}

static void close_needless_ifaces(osc_rdma_context_t *context)
{
    unsigned covered[OSC_RDMA_DISTANCES] = {0};
    osc_rdma_iface_t **kept = context->ifaces;
    for (osc_rdma_iface_t **place = context->ifaces; NULL != *place; place++) {
        osc_rdma_iface_t *iface = *place;
        *place = NULL;
        iface->distances = cover(iface, true, covered);
        if (0 != iface->distances || iface == context->network) {
            *kept++ = iface;
        } else {
            iface->transport->close(iface);
        }
    }
}

bool osc_rdma_setup_prepare(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    if (osc_rdma_setup_maps_all(setup)) {
        close_needless_ifaces(context);
    }
    for (osc_rdma_iface_t **iface = context->ifaces; NULL != *iface; iface++) {
        const osc_rdma_transport_t *transport = (*iface)->transport;
        osc_rdma_reason_t reason;
        if (NULL != transport->prepare && !transport->prepare(*iface, &reason)) {
            return osc_rdma_setup_lose(setup, osc_rdma_can_use(index_of(transport)), "%s",
                                       reason.text);
        }
    }
    return true;
}
