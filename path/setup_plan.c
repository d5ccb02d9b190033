/* SPDX-License-Identifier: BSD-3-Clause */
/* Chooses a window's regime and its route to each kind of peer. */
#include "path/setup.h"

#include <stdarg.h>
#include <stdio.h>

#include "path/arena.h"
#include "path/message/message.h"
#include "path/nic.h"

bool osc_rdma_setup_lose(osc_rdma_setup_t *setup, unsigned abilities, const char *format, ...)
{
    char *reason = setup->domain->reason;
    char cause[OSC_RDMA_REASON_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    OSC_RDMA_VERBOSE(10, "%s", cause);
    if (NULL == strstr(reason, cause)) {
        const size_t used = strlen(reason);
        (void) snprintf(reason + used, OSC_RDMA_REASON_BYTES - used, "%s%s", 0 != used ? "; " : "",
                        cause);
    }
    setup->knows_cause = true;
    setup->lost |= abilities;
    return false;
}

static bool can(const osc_rdma_setup_t *setup, unsigned abilities)
{
    return abilities == (setup->abilities & abilities);
}

static bool wants_nic(const osc_rdma_setup_t *setup)
{
    const bool cpu_serves
        = can(setup, OSC_RDMA_ON_ONE_NODE | OSC_RDMA_IN_HOST_MEMORY)
          && 0 != (setup->abilities & (OSC_RDMA_PATH_COPY | OSC_RDMA_PATH_MESSAGE));
    return can(setup, OSC_RDMA_PATH_RDMA) && !cpu_serves;
}

static bool plan_nic(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    const bool in_host_memory = can(setup, OSC_RDMA_IN_HOST_MEMORY);
    domain->nic = osc_rdma_nic_find(domain->group, !in_host_memory);
    if (NULL == domain->nic) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_PATH_RDMA,
                                   "no BTL with RDMA and atomics reaches all ranks");
    }
    setup->mine.nic_signature = domain->nic->signature;
    domain->card_bytes += 2 * domain->nic->handle_bytes;

    /* A NIC that can only put whole words rewrites their other bytes, which stores would race. */
    const bool may_store = can(setup, OSC_RDMA_PATH_DIRECT) && in_host_memory
                           && 1 == domain->nic->put_alignment
                           && !(domain->dynamic && osc_rdma_nic_reaches_accelerator(domain->nic));
    domain->routes[OSC_RDMA_SELF] = may_store ? OSC_RDMA_ROUTE_DIRECT_RDMA : OSC_RDMA_ROUTE_RDMA;
    domain->routes[OSC_RDMA_NODE]
        = may_store && setup->data_in_segment ? OSC_RDMA_ROUTE_DIRECT_RDMA : OSC_RDMA_ROUTE_RDMA;
    domain->routes[OSC_RDMA_REMOTE] = OSC_RDMA_ROUTE_RDMA;
    return true;
}

static bool plan_cpu(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    if (!can(setup, OSC_RDMA_IN_HOST_MEMORY)) {
        return osc_rdma_setup_lose(
            setup, OSC_RDMA_CAN_GO_ON,
            "window memory on an accelerator needs a BTL with accelerator RDMA");
    }
    osc_rdma_route_t node = OSC_RDMA_ROUTE_MESSAGE;
    if (setup->data_in_segment && can(setup, OSC_RDMA_PATH_DIRECT)) {
        node = OSC_RDMA_ROUTE_DIRECT;
    } else if (can(setup, OSC_RDMA_PATH_COPY)) {
        node = can(setup, OSC_RDMA_CAN_MAILBOX) ? OSC_RDMA_ROUTE_MAILBOX : OSC_RDMA_ROUTE_COPY;
    }
    domain->routes[OSC_RDMA_SELF] = OSC_RDMA_ROUTE_DIRECT;
    domain->routes[OSC_RDMA_NODE] = node;
    domain->routes[OSC_RDMA_REMOTE] = OSC_RDMA_ROUTE_MESSAGE;
    return true;
}

static bool uses(const osc_rdma_domain_t *domain, osc_rdma_route_t route)
{
    return route == domain->routes[OSC_RDMA_NODE] || route == domain->routes[OSC_RDMA_REMOTE];
}

static bool prepare_messages(osc_rdma_setup_t *setup)
{
    if (!can(setup, OSC_RDMA_PATH_MESSAGE)) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON,
                                   "none of the paths in osc_rdma_paths reaches all ranks");
    }
    return osc_rdma_message_available(setup->domain)
           || osc_rdma_setup_lose(setup, OSC_RDMA_PATH_MESSAGE, "no BTL can send to all ranks");
}

static bool prepare_copies(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    if (osc_rdma_control_bytes((size_t) domain->member_count) > OSC_RDMA_ARENA_BLOCK) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_PATH_COPY,
                                   "too many ranks on one node for the copy path");
    }
    const int error = osc_rdma_arena_take_control(&domain->control, &setup->mine.arena);
    if (0 != error) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_PATH_COPY, "no shared memory in %s: %s",
                                   osc_rdma_settings.backing_directory, strerror(error));
    }
    domain->control_in_arena = true;
    setup->mine.card.control = (uint64_t) ((char *) domain->control - (char *) osc_rdma_arena);
    return true;
}

static bool prepare_segment(osc_rdma_setup_t *setup)
{
    const int error = osc_rdma_segment_create(
        &setup->domain->segment, !can(setup, OSC_RDMA_CAN_SHARE_NAMELESS), &setup->mine.segment);
    return 0 == error
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_SHARE, "no shared memory in %s: %s",
                                  osc_rdma_settings.backing_directory, strerror(error));
}

bool osc_rdma_setup_plan(osc_rdma_setup_t *setup)
{
    osc_rdma_domain_t *domain = setup->domain;
    const int flavor = setup->request->flavor;
    const bool has_neighbours = domain->member_count > 1;
    const bool can_share = has_neighbours && can(setup, OSC_RDMA_CAN_SHARE);

    if (MPI_WIN_FLAVOR_SHARED == flavor && domain->size > 1
        && !(can_share && can(setup, OSC_RDMA_ON_ONE_NODE))) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "the ranks %s",
                                   can(setup, OSC_RDMA_ON_ONE_NODE)
                                       ? "cannot all share memory"
                                       : "of a shared window are on several nodes");
    }
    setup->data_in_segment
        = can_share
          && (MPI_WIN_FLAVOR_SHARED == flavor
              || (MPI_WIN_FLAVOR_ALLOCATE == flavor && can(setup, OSC_RDMA_PATH_DIRECT)));
    setup->cards_in_segment = can_share && !can(setup, OSC_RDMA_ON_ONE_NODE)
                              && domain->size >= OSC_RDMA_SHARED_CARDS_FROM;
    domain->card_bytes = sizeof(osc_rdma_card_t);
    setup->mine.nic_signature = 0;
    if (!(wants_nic(setup) ? plan_nic(setup) : plan_cpu(setup))) {
        return false;
    }
    if (!has_neighbours) {
        domain->routes[OSC_RDMA_NODE] = OSC_RDMA_ROUTE_NONE;
    }
    if (domain->member_count == domain->size) {
        domain->routes[OSC_RDMA_REMOTE] = OSC_RDMA_ROUTE_NONE;
    }
    domain->uses_messages = uses(domain, OSC_RDMA_ROUTE_MESSAGE);
    domain->uses_mailbox = uses(domain, OSC_RDMA_ROUTE_MAILBOX);

    const bool copies = domain->uses_mailbox || uses(domain, OSC_RDMA_ROUTE_COPY);
    const bool creates_segment
        = (setup->data_in_segment || setup->cards_in_segment) && domain->rank == setup->mine.leader;
    return (!domain->uses_messages || prepare_messages(setup)) && (!copies || prepare_copies(setup))
           && (!creates_segment || prepare_segment(setup));
}
