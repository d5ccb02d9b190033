/* SPDX-License-Identifier: BSD-3-Clause */
/* The table from which any peer can be made. A small window has one for each rank. A large one has
 * one for each node, or a single entry if all would be equal. */
#include "compat/collectives.h"
#include "compat/runtime.h"
#include "window/setup.h"

/* What a rank holds of a large table at a time. */
enum { PIECE_BYTES = 256 << 10 };

static size_t table_bytes(const osc_rdma_context_t *context)
{
    return osc_rdma_max((size_t) context->size * context->peer_info_bytes,
                        sizeof(osc_rdma_peer_info_t));
}

static bool is_shared(const osc_rdma_setup_t *setup)
{
    return setup->table_in_segment && 0 != setup->context->peer_info_bytes;
}

/* It follows the windows in the node's file. */
static bool map_table(osc_rdma_setup_t *setup)
{
    osc_rdma_memory_t *memory = &setup->window->memory;
    const osc_rdma_extent_t part = {setup->segment_bytes, table_bytes(setup->context)};
    osc_rdma_segment_t view = {.descriptor = memory->segment.descriptor};
    int error = osc_rdma_segment_resize(&memory->segment, part.base + part.size);
    error = 0 != error || 0 != setup->context->local_index
                ? error
                : osc_rdma_segment_reserve(&memory->segment, part.base, part.size);
    error = 0 != error ? error : osc_rdma_segment_map(&view, part, 0);
    memory->table = view;
    setup->context->peer_infos = view.base;
    return 0 == error
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_SHARE,
                                  "no room for %zu bytes of shared memory: %s", (size_t) part.size,
                                  strerror(error));
}

bool osc_rdma_setup_make_table(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    if (!osc_rdma_peers_init(context)) {
        return osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
    }
    if (is_shared(setup)) {
        return map_table(setup);
    }
    context->peer_infos = setup->window->memory.peer_infos = malloc(table_bytes(context));
    return NULL != context->peer_infos
           || osc_rdma_setup_lose(setup, OSC_RDMA_CAN_GO_ON, "out of memory");
}

/* An allgather would need the whole table on every rank. */
static void gather_in_pieces(const osc_rdma_setup_t *setup, const char *mine)
{
    const osc_rdma_context_t *context = setup->context;
    const size_t entry = context->peer_info_bytes;
    const size_t most = osc_rdma_min(osc_rdma_max(PIECE_BYTES / entry, 1), (size_t) context->size);
    char *piece = osc_rdma_essential(malloc(most * entry));
    for (size_t first = 0; first < (size_t) context->size; first += most) {
        const size_t count = osc_rdma_min(most, (size_t) context->size - first);
        memset(piece, 0, count * entry);
        if ((size_t) context->rank - first < count) {
            memcpy(piece + ((size_t) context->rank - first) * entry, mine, entry);
        }
        osc_rdma_allreduce(piece, count * entry, MPI_BOR, setup->request->comm);
        if (!is_shared(setup) || 0 == context->local_index) {
            memcpy((char *) context->peer_infos + first * entry, piece, count * entry);
        }
    }
    free(piece);
}

void osc_rdma_setup_fill_table(osc_rdma_setup_t *setup)
{
    osc_rdma_context_t *context = setup->context;
    osc_rdma_peer_info_t *table = (osc_rdma_peer_info_t *) context->peer_infos;
    if (0 == context->peer_info_bytes) {
        *table = setup->mine.terms.info;
        return;
    }
    if (sizeof *table == context->peer_info_bytes && setup->is_small) {
        for (int rank = 0; rank < context->size; rank++) {
            table[rank] = setup->proposals[rank].terms.info;
        }
        return;
    }
    osc_rdma_peer_info_t *mine = osc_rdma_essential(calloc(1, context->peer_info_bytes));
    *mine = setup->mine.terms.info;
    if (NULL != context->network) {
        context->network->transport->describe(context->network, mine + 1);
    }
    if (setup->is_small) {
        osc_rdma_allgather(mine, table, context->peer_info_bytes, setup->request->comm);
    } else {
        gather_in_pieces(setup, (const char *) mine);
    }
    free(mine);
}
