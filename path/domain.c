/* SPDX-License-Identifier: BSD-3-Clause */
/* What concerns a window's paths as a whole, and the process's table of windows. */
#include "path/domain.h"

#include "opal/class/opal_pointer_array.h"
#include "path/arena.h"
#include "path/burst.h"
#include "path/coalesce.h"
#include "path/control.h"
#include "path/mailbox/mailbox.h"
#include "path/message/message.h"
#include "path/nic.h"
#include "path/peer.h"
#include "path/rdma.h"
#include "path/settings.h"
#include "path/wait.h"

osc_rdma_settings_t osc_rdma_settings;

static opal_pointer_array_t domains;

void osc_rdma_paths_init(void)
{
    OBJ_CONSTRUCT(&domains, opal_pointer_array_t);
    (void) opal_pointer_array_init(&domains, 64, INT_MAX, 64);
    osc_rdma_elements_init();
}

void osc_rdma_paths_finalize(void)
{
    osc_rdma_message_finalize();
    osc_rdma_mailbox_finalize();
    osc_rdma_arena_finalize();
    osc_rdma_burst_finalize();
    osc_rdma_coalesce_finalize();
    osc_rdma_nic_finalize();
    OBJ_DESTRUCT(&domains);
}

int osc_rdma_domain_register(osc_rdma_domain_t *domain)
{
    domain->id = opal_pointer_array_add(&domains, domain);
    return domain->id < 0 ? OMPI_ERR_OUT_OF_RESOURCE : OMPI_SUCCESS;
}

void osc_rdma_domain_unregister(osc_rdma_domain_t *domain)
{
    if (domain->id >= 0) {
        (void) opal_pointer_array_set_item(&domains, domain->id, NULL);
    }
}

osc_rdma_domain_t *osc_rdma_domain_find(uint32_t id)
{
    return id <= INT_MAX ? opal_pointer_array_get_item(&domains, (int) id) : NULL;
}

bool osc_rdma_domain_exists(const osc_rdma_domain_t *domain)
{
    for (int id = 0; id < opal_pointer_array_get_size(&domains); id++) {
        if (domain == opal_pointer_array_get_item(&domains, id)) {
            return true;
        }
    }
    return false;
}

void osc_rdma_domain_flush(osc_rdma_domain_t *domain, osc_rdma_flush_t reach)
{
    if (NULL != domain->nic) {
        osc_rdma_rdma_drain(domain, NULL, reach);
    }
    if (domain->uses_messages) {
        osc_rdma_message_start_flush_all(domain, reach);
    }
    if (domain->uses_mailbox) {
        osc_rdma_mailbox_flush_all(domain);
    }
    if (domain->uses_messages) {
        osc_rdma_message_finish_flush_all(domain, reach);
    }
}

/* The dissemination barrier of Hensgen, Finkel and Manber. The counters only grow, so a rank that
 * is already in the next barrier disturbs nobody. */
int osc_rdma_domain_barrier(osc_rdma_domain_t *domain, bool may_sleep)
{
    const uint64_t number = ++domain->barriers;
    const int64_t size = domain->size;
    unsigned round = 0;
    for (int64_t distance = 1; distance < size; distance *= 2, round++) {
        osc_rdma_peer_t *ahead = osc_rdma_peer(domain, (int) ((domain->rank + distance) % size));
        if (NULL == ahead) {
            return OMPI_ERR_OUT_OF_RESOURCE;
        }
        ahead->path->notify(ahead, OSC_RDMA_SIGNAL_BARRIER + round);

        const int behind = (int) ((domain->rank + size - distance) % size);
        osc_rdma_wait_t wait = osc_rdma_wait(domain, "a barrier signal from", behind);
        wait.may_sleep = may_sleep;
        while (OSC_RDMA_LOAD(&domain->control->barrier[round]) < number) {
            osc_rdma_wait_step(&wait);
        }
    }
    osc_rdma_wait_for_background(domain);
    return OMPI_SUCCESS;
}

void osc_rdma_domain_fail_late(osc_rdma_peer_t *peer, int error)
{
    __atomic_add_fetch(&peer->stale_reports, 1, __ATOMIC_RELEASE);
    OSC_RDMA_STORE(&peer->domain->late_rank, peer->rank);
    OSC_RDMA_STORE(&peer->domain->late_error, error);
}

const char *osc_rdma_route_name(osc_rdma_route_t route)
{
    static const char *const names[] = {
        [OSC_RDMA_ROUTE_NONE] = "none",       [OSC_RDMA_ROUTE_DIRECT] = "direct",
        [OSC_RDMA_ROUTE_COPY] = "copy",       [OSC_RDMA_ROUTE_MAILBOX] = "copy+mailbox",
        [OSC_RDMA_ROUTE_RDMA] = "rdma",       [OSC_RDMA_ROUTE_DIRECT_RDMA] = "direct+rdma",
        [OSC_RDMA_ROUTE_MESSAGE] = "message",
    };
    return names[route];
}

const char *osc_rdma_domain_btl(const osc_rdma_domain_t *domain)
{
    return NULL != domain->nic ? domain->nic->name : NULL;
}
