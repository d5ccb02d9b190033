/* SPDX-License-Identifier: BSD-3-Clause */
/* Gets a window its memory, its control block and its view of the node. */
#include "compat/runtime.h"
#include "window/setup.h"

static bool is_named(const osc_rdma_setup_t *setup)
{
    return !osc_rdma_can(setup, OSC_RDMA_CAN_SHARE_NAMELESS);
}

static bool uses_arenas(const osc_rdma_setup_t *setup)
{
    return setup->context->controls_mapped && setup->context->local_count > 1
           && !setup->data_in_segment;
}

static size_t size_of(const osc_rdma_setup_t *setup, int index)
{
    return osc_rdma_local_proposal(setup, index)->terms.info.size;
}

bool osc_rdma_setup_propose_memory(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    osc_rdma_memory_t *memory = &setup->window->memory;
    int error = 0;
    context->control_bytes = osc_rdma_control_bytes(context, context->rank);
    if (uses_arenas(setup)) {
        if (0 != (error = osc_rdma_arena_take(context->control_bytes, &memory->control_block))) {
            return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_USE_ARENAS,
                                       "no shared memory from %s: %s", osc_rdma_segment_home(false),
                                       strerror(error));
        }
        setup->mine.control = memory->control_block->address;
    }
    if (MPI_WIN_FLAVOR_CREATE == setup->request->flavor && context->local_count > 1) {
        setup->mine.heap = osc_rdma_heap_find(
            (osc_rdma_extent_t){(uintptr_t) setup->request->base, context->bytes});
    }
    if ((setup->data_in_segment || setup->table_in_segment) && 0 == context->local_index) {
        error = osc_rdma_segment_create(&memory->segment, is_named(setup), &setup->mine.segment);
    }
    return 0 == error
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_SHARE, "no shared memory from %s: %s",
                                  osc_rdma_segment_home(is_named(setup)), strerror(error));
}

/* A node's segment holds the control blocks and then the windows. This leaves each offset where its
 * address will be. False if the sizes overflow. */
static bool lay_out(osc_rdma_setup_t *setup, size_t *controls_end, size_t *alignment)
{
    const osc_rdma_context_t *context = setup->context;
    const bool contiguous = MPI_WIN_FLAVOR_SHARED == setup->request->flavor
                            && 0 == (context->hints & OSC_RDMA_NONCONTIGUOUS);
    size_t end = 0;
    *alignment = osc_rdma_page_bytes();
    for (int i = 0; i < context->local_count; i++) {
        context->locals[i].control = (osc_rdma_control_t *) end;
        end += context->controls_mapped ? osc_rdma_control_bytes(context, context->locals[i].rank)
                                        : 0;
        *alignment = osc_rdma_max(*alignment, osc_rdma_local_proposal(setup, i)->alignment);
    }
    *controls_end = end;
    for (int i = 0; i < context->local_count; i++) {
        if (0 == i || !contiguous) {
            end = OPAL_ALIGN(end, *alignment, size_t);
        }
        context->locals[i].base = (char *) end;
        if (__builtin_add_overflow(end, size_of(setup, i), &end) || end > INT64_MAX / 2) {
            return false;
        }
    }
    setup->segment_bytes = OPAL_ALIGN(osc_rdma_max(end, 1), osc_rdma_page_bytes(), size_t);
    return true;
}

static bool map_segment(osc_rdma_setup_t *setup)
{
    const osc_rdma_context_t *context = setup->context;
    osc_rdma_segment_t *segment = &setup->window->memory.segment;
    size_t controls_end;
    size_t alignment;
    if (!lay_out(setup, &controls_end, &alignment)) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON,
                                   "the windows of one node are too large");
    }
    const size_t bytes = setup->segment_bytes;
    int error = osc_rdma_segment_check_size(segment, bytes);
    if (0 != error) {
        return osc_rdma_setup_lose(
            setup, OSC_RDMA_CAN_GO_ON,
            "the windows of one node need %zu bytes, which is more than it has", bytes);
    }
    error = osc_rdma_segment_resize(segment, bytes);
    error = 0 != error ? error
                       : osc_rdma_segment_reserve(segment, 0,
                                                  0 == context->local_index ? controls_end : 0);
    error = 0 != error
                ? error
                : osc_rdma_segment_reserve(segment,
                                           (uintptr_t) context->locals[context->local_index].base,
                                           context->bytes);
    error = 0 != error ? error
                       : osc_rdma_segment_map(segment, (osc_rdma_extent_t){0, bytes}, alignment);
    if (0 != error) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_SHARE,
                                   "no room for %zu bytes of shared memory from %s: %s", bytes,
                                   osc_rdma_segment_home(is_named(setup)), strerror(error));
    }
    for (int i = 0; i < context->local_count; i++) {
        osc_rdma_local_peer_t *local = &context->locals[i];
        local->mapped = true;
        local->base = segment->base + (uintptr_t) local->base;
        local->control = context->controls_mapped
                             ? (osc_rdma_control_t *) (segment->base + (uintptr_t) local->control)
                             : NULL;
    }
    return true;
}

static bool join_segment(osc_rdma_setup_t *setup)
{
    const osc_rdma_context_t *context = setup->context;
    const int error = 0 == context->local_index
                          ? 0
                          : osc_rdma_segment_open(&setup->window->memory.segment, is_named(setup),
                                                  &osc_rdma_local_proposal(setup, 0)->segment);
    if (0 != error) {
        return osc_rdma_setup_lose(
            setup, is_named(setup) ? OSC_RDMA_CAN_SHARE : OSC_RDMA_CAN_SHARE_NAMELESS,
            "cannot open rank %d's shared memory: %s", context->locals[0].rank, strerror(error));
    }
    return !setup->data_in_segment || map_segment(setup);
}

/* calloc leaves a large block untouched, and yet zero. */
static bool get_own_data(osc_rdma_setup_t *setup, osc_rdma_local_peer_t *self)
{
    osc_rdma_context_t *context = setup->context;
    osc_rdma_memory_t *memory = &setup->window->memory;
    const osc_rdma_window_request_t *request = setup->request;
    if (MPI_WIN_FLAVOR_CREATE == request->flavor || context->dynamic) {
        self->base = request->base;
    } else if (!setup->data_in_segment) {
        memory->data = context->bytes <= INT64_MAX / 2
                           ? calloc(1, context->bytes + request->alignment)
                           : NULL;
        if (NULL == memory->data) {
            return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "cannot allocate %zu bytes",
                                       context->bytes);
        }
        self->base = OPAL_ALIGN_PTR(memory->data, request->alignment, char *);
    }
    self->mapped = true;
    context->base = self->base;
    return true;
}

static bool get_own_control(osc_rdma_setup_t *setup, osc_rdma_local_peer_t *self)
{
    osc_rdma_context_t *context = setup->context;
    osc_rdma_memory_t *memory = &setup->window->memory;
    if (NULL != memory->control_block) {
        self->control = memory->control_block->memory;
    } else if (NULL == self->control) {
        memory->control = aligned_alloc(2 * (size_t) OSC_RDMA_CACHE_LINE, context->control_bytes);
        if (NULL == memory->control) {
            return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
        }
        self->control = memset(memory->control, 0, context->control_bytes);
    }
    context->control = self->control;
    context->control->base = (uintptr_t) context->base;
    return true;
}

static bool map_control(osc_rdma_setup_t *setup, int index)
{
    const osc_rdma_block_address_t *address = &osc_rdma_local_proposal(setup, index)->control;
    osc_rdma_local_peer_t *local = &setup->context->locals[index];
    osc_rdma_mapping_t **arena = &setup->window->memory.locals[index].arena;
    const int error = osc_rdma_mapping_get(
        &address->segment, address->segment_bytes,
        osc_rdma_ompi_is_in_our_job(setup->context->group, local->rank), arena);
    if (0 != error) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_USE_ARENAS,
                                   "cannot open rank %d's shared memory: %s", local->rank,
                                   strerror(error));
    }
    local->control = (osc_rdma_control_t *) ((*arena)->segment.base + address->offset);
    return true;
}

/* Messages need a channel at both ends, so they serve all of a node or none of it. */
static bool may_map_heaps(const osc_rdma_setup_t *setup)
{
    const osc_rdma_context_t *context = setup->context;
    bool any = false;
    bool all = true;
    bool sends = false;
    for (int i = 0; i < context->local_count; i++) {
        const bool is_in_heap = 0 != osc_rdma_local_proposal(setup, i)->heap.file.pid;
        any |= is_in_heap;
        all &= is_in_heap || 0 == size_of(setup, i);
    }
    for (osc_rdma_iface_t *const *iface = context->ifaces; NULL != *iface; iface++) {
        sends |= (*iface)->transport->sends && 0 != ((*iface)->distances & 1 << OSC_RDMA_NODE);
    }
    return any && (all || !sends) && context->may_map
           && (context->nic_atomics || context->controls_mapped)
           && osc_rdma_can(setup, OSC_RDMA_CAN_MAP_HEAPS);
}

static bool map_heap(osc_rdma_setup_t *setup, int index)
{
    const osc_rdma_heap_address_t *address = &osc_rdma_local_proposal(setup, index)->heap;
    osc_rdma_local_peer_t *local = &setup->context->locals[index];
    local->mapped = 0 != address->file.pid || 0 == size_of(setup, index);
    return 0 == address->file.pid
           || NULL
                  != (local->base = osc_rdma_heap_map(address, size_of(setup, index),
                                                      &setup->window->memory.locals[index].heap))
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_MAP_HEAPS,
                                  "cannot map rank %d's memory from MPI_Alloc_mem", local->rank);
}

bool osc_rdma_setup_maps_all(const osc_rdma_setup_t *setup)
{
    bool all = may_map_heaps(setup);
    for (int i = 0; i < setup->context->local_count && all; i++) {
        all = 0 != osc_rdma_local_proposal(setup, i)->heap.file.pid || 0 == size_of(setup, i);
    }
    return all;
}

bool osc_rdma_setup_memory(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    osc_rdma_memory_t *memory = &setup->window->memory;
    context->locals = calloc((size_t) context->local_count, sizeof *context->locals);
    memory->locals = calloc((size_t) context->local_count, sizeof *memory->locals);
    if (NULL == context->locals || NULL == memory->locals) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
    }
    for (int i = 0; i < context->local_count; i++) {
        context->locals[i].rank = setup->local_ranks[i];
        memcpy(context->locals[i].greeting, osc_rdma_local_proposal(setup, i)->greeting,
               sizeof context->locals[i].greeting);
    }
    osc_rdma_local_peer_t *self = &context->locals[context->local_index];
    const bool maps_heaps = may_map_heaps(setup);
    bool got = (!(setup->data_in_segment || setup->table_in_segment) || join_segment(setup))
               && get_own_data(setup, self) && get_own_control(setup, self);
    for (int i = 0; i < context->local_count && got; i++) {
        got = i == context->local_index
              || ((!uses_arenas(setup) || map_control(setup, i))
                  && (!maps_heaps || map_heap(setup, i)));
    }
    return got;
}

void osc_rdma_memory_free(osc_rdma_window_t *window)
{
    osc_rdma_context_t *context = &window->context;
    osc_rdma_memory_t *memory = &window->memory;
    for (int i = 0; i < context->local_count && NULL != memory->locals; i++) {
        osc_rdma_mapping_put(memory->locals[i].arena);
        osc_rdma_segment_destroy(&memory->locals[i].heap);
    }
    osc_rdma_segment_destroy(&memory->table);
    osc_rdma_segment_destroy(&memory->segment);
    osc_rdma_arena_return(memory->control_block);
    free(memory->locals);
    free(memory->data);
    free(memory->control);
    free(memory->peer_infos);
    free(context->locals);
    *memory = (osc_rdma_memory_t){0};
    context->locals = NULL;
    context->control = NULL;
    context->peer_infos = NULL;
}
