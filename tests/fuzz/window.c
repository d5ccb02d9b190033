/* SPDX-License-Identifier: BSD-3-Clause */
/* The receiver's window, and its channel to the sender. */
#include "tests/fuzz/fuzz.h"

#include "protocol/regions.h"
#include "transport/message/message.h"

#include <sanitizer/asan_interface.h>

enum { MARGIN = 32768 };

/* AddressSanitizer can poison the bytes before a region only if it starts on a multiple of 8. */
static const osc_rdma_extent_t regions[]
    = {{FIRST, SEAM - FIRST}, {SEAM, 98}, {400, 1}, {ISLAND, LAST - ISLAND}};

static _Alignas(OSC_RDMA_CACHE_LINE) char memory[MARGIN + LAST + MARGIN];
static osc_rdma_context_t context;
static osc_rdma_regions_t attached;
static osc_rdma_peer_t self, sender;
static osc_rdma_peer_t *peers[] = {[SENDER] = &sender, [RECEIVER] = &self};
static osc_rdma_peer_t **peer_page = peers;
static osc_rdma_iface_t *iface;

static const osc_rdma_transport_t *const transport = &osc_rdma_message_transport;

/* It is registered once, so that an input means the same in every run. */
uint64_t window_id(void)
{
    if (0 == context.id && !osc_rdma_context_register(&context)) {
        fail("cannot register the window");
    }
    return context.id;
}

static void expose(osc_rdma_extent_t extent)
{
    const osc_rdma_log_entry_t entry = {extent, OSC_RDMA_NOT_IN_HEAP};
    ASAN_UNPOISON_MEMORY_REGION(context.base + extent.base, extent.size);
    memset(context.base + extent.base, 0, extent.size);
    if (context.dynamic && NULL == osc_rdma_regions_add(&attached.tree, &entry, NULL, 0)) {
        fail("cannot attach a region");
    }
}

static osc_rdma_channel_t *connect_sender(void)
{
    osc_rdma_reason_t reason;
    sender = (osc_rdma_peer_t){.context = &context, .rank = SENDER, .slot = -1};
    if (NULL == (iface = transport->open(&context, &reason))) {
        fail(reason.text);
    }
    iface->context = &context;
    if (!transport->prepare(iface, &reason)
        || NULL == (sender.endpoint = transport->connect(iface, &sender))) {
        fail("cannot make a channel");
    }
    return osc_rdma_channel(sender.endpoint);
}

osc_rdma_channel_t *window_open(unsigned options)
{
    static const osc_rdma_endpoint_ops_t direct_ops;
    static osc_rdma_endpoint_t direct = {&direct_ops, &self};
    const uint64_t id = window_id();
    /* A dynamic window has a base here too, again so that an input always means the same. */
    context = (osc_rdma_context_t){.peer_pages = &peer_page,
                                   .self = &self,
                                   .rank = RECEIVER,
                                   .size = OSC_RDMA_LENGTH(peers),
                                   .id = id,
                                   .ready = true,
                                   .dynamic = 0 != (options & DYNAMIC),
                                   .on_device = 0 != (options & ON_DEVICE),
                                   .lock_free = 0 != (options & LOCK_FREE),
                                   .base = memory + MARGIN,
                                   .local_count = 1};
    context.control_bytes = osc_rdma_control_bytes(&context, RECEIVER);
    context.control = memset(aligned_alloc(OSC_RDMA_CACHE_LINE, context.control_bytes), 0,
                             context.control_bytes);
    self = (osc_rdma_peer_t){.context = &context,
                             .rank = RECEIVER,
                             .endpoint = &direct,
                             .control = context.control,
                             .size = context.dynamic ? 0 : LAST,
                             .regions = context.dynamic ? &attached : NULL};

    ASAN_POISON_MEMORY_REGION(memory, sizeof memory);
    if (context.dynamic) {
        for (size_t i = 0; i < OSC_RDMA_LENGTH(regions); i++) {
            expose(regions[i]);
        }
    } else {
        expose((osc_rdma_extent_t){0, LAST});
    }
    return connect_sender();
}

void window_close(void)
{
    transport->stop(iface);
    sender.endpoint->ops->disconnect(sender.endpoint);
    transport->close(iface);
    transport->finalize();
    osc_rdma_regions_clear(&attached.tree);
    attached.last_found = NULL;
    free(context.control);
}
