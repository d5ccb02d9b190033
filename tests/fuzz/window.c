/* SPDX-License-Identifier: BSD-3-Clause */
/* The receiver's window, and its link to the sender. */
#include "tests/fuzz/fuzz.h"

#include "path/dynamic.h"
#include "path/memory.h"

#include <sanitizer/asan_interface.h>

enum { MARGIN = 32768, SMALL_CAPACITY = 2048, LARGE_CAPACITY = 16384 };

/* AddressSanitizer can poison the bytes before a region only if it starts on a multiple of 8. */
static const osc_rdma_extent_t regions[]
    = {{FIRST, SEAM - FIRST}, {SEAM, 98}, {400, 1}, {ISLAND, LAST - ISLAND}};

static _Alignas(OSC_RDMA_CACHE_LINE) char memory[MARGIN + LAST + MARGIN];
static osc_rdma_domain_t domain;
static osc_rdma_control_t control;
static osc_rdma_peer_t self, sender;
static osc_rdma_peer_t *peers[] = {[SENDER] = &sender, [RECEIVER] = &self};
static osc_rdma_peer_t **peer_page = peers;

osc_rdma_domain_t *osc_rdma_domain_find(uint32_t id)
{
    return 0 == id ? &domain : NULL;
}

static void expose(osc_rdma_extent_t extent)
{
    ASAN_UNPOISON_MEMORY_REGION(memory + MARGIN + extent.base, extent.size);
    memset(memory + MARGIN + extent.base, 0, extent.size);
    if (domain.dynamic && OSC_RDMA_ATTACHED != osc_rdma_dynamic_attach(&domain, extent)) {
        fail("cannot attach a region");
    }
}

static void connect_sender(unsigned options)
{
    sender = (osc_rdma_peer_t){.domain = &domain, .rank = SENDER, .slot = -1};
    if (!osc_rdma_message_available(&domain) || OMPI_SUCCESS != osc_rdma_message_connect(&sender)) {
        fail("cannot make a link");
    }
    sender.link->btl = &mock_btl;
    sender.link->sends_in_place = 0 == (options & LOCK_FREE);
    sender.link->capacity = sender.link->batch.largest_reply
        = 0 != (options & SMALL_BUFFERS) ? SMALL_CAPACITY : LARGE_CAPACITY;
    mock_btl.btl_max_send_size = sizeof(osc_rdma_fragment_t) + sender.link->capacity;
}

osc_rdma_domain_t *window_open(unsigned options)
{
    memset(&control, 0, sizeof control);
    domain = (osc_rdma_domain_t){.peer_pages = &peer_page,
                                 .self = &self,
                                 .control = &control,
                                 .rank = RECEIVER,
                                 .size = 2,
                                 .group = MPI_COMM_SELF->c_local_group,
                                 .ready = true,
                                 .dynamic = 0 != (options & DYNAMIC),
                                 .lock_free = 0 != (options & LOCK_FREE)};
    OBJ_CONSTRUCT(&domain.busy_links, opal_list_t);

    /* A dynamic window has a base here too, so that an input means the same in every run. */
    self = (osc_rdma_peer_t){.domain = &domain,
                             .rank = RECEIVER,
                             .control = &control,
                             .data = &osc_rdma_direct_memory,
                             .updates = &osc_rdma_direct_memory,
                             .data_base = (uintptr_t) (memory + MARGIN),
                             .update_base = (uintptr_t) (memory + MARGIN),
                             .direct_data = true,
                             .direct_updates = !domain.lock_free,
                             .size = domain.dynamic ? 0 : LAST,
                             .regions = domain.dynamic ? &domain.attached : NULL};

    ASAN_POISON_MEMORY_REGION(memory, sizeof memory);
    if (domain.dynamic) {
        for (size_t i = 0; i < sizeof regions / sizeof *regions; i++) {
            expose(regions[i]);
        }
    } else {
        expose((osc_rdma_extent_t){0, LAST});
    }
    connect_sender(options);
    return &domain;
}

void window_close(void)
{
    osc_rdma_message_disconnect(&sender);
    osc_rdma_message_finalize();
    osc_rdma_dynamic_free(&domain);
    btl_reclaim();
}
