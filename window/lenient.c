/* SPDX-License-Identifier: BSD-3-Clause */
#include "window/lenient.h"

_Thread_local const osc_rdma_forgiven_t *osc_rdma_forgiven;

static bool is_first_warning(const osc_rdma_context_t *context)
{
    static bool warned;
    osc_rdma_control_t *shared = context->locals[0].control;
    return !OSC_RDMA_PEEK(&warned) && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED)
           && (NULL == shared || 0 == __atomic_exchange_n(&shared->warned, 1, __ATOMIC_RELAXED));
}

bool osc_rdma_forgives_epoch(osc_rdma_window_t *window, const char *call)
{
    static const osc_rdma_forgiven_t what
        = {"is made outside the epoch that it needs",
           "the lock, fence or MPI_Win_start that opens its epoch, or the end of another one"};
    const ompi_win_t *win = window->win;
    /* On an allocated window, a program that checks for errors still gets them. */
    const bool forgives = (MPI_WIN_FLAVOR_SHARED == win->w_flavor
                           || (MPI_WIN_FLAVOR_ALLOCATE == win->w_flavor && window->all_direct
                               && osc_rdma_ompi_errors_are_fatal(win)))
                          && osc_rdma_forgives(window, &what);
    if (forgives && NULL == window->observers.checker && is_first_warning(&window->context)) {
        osc_rdma_help("outside-epoch", call, window->context.rank, win->w_name);
    }
    return forgives;
}

osc_rdma_peer_t *osc_rdma_forgives_overrun(osc_rdma_window_t *window, const osc_rdma_peer_t *peer,
                                           int64_t low, int64_t high)
{
    static const osc_rdma_forgiven_t what = {"runs past its target's part of the window",
                                             "a call for each rank whose memory it names"};
    osc_rdma_context_t *context = &window->context;
    if (MPI_WIN_FLAVOR_SHARED != window->win->w_flavor
        || 0 != (context->hints & OSC_RDMA_NONCONTIGUOUS) || !osc_rdma_forgives(window, &what)) {
        return NULL;
    }
    const int last = context->size - 1;
    const uint64_t first_byte = (uintptr_t) context->locals[0].base;
    const osc_rdma_extent_t whole = {first_byte, (uintptr_t) context->locals[last].base - first_byte
                                                     + osc_rdma_peer_info(context, last)->size};
    const uint64_t address = peer->mapped_base + (uint64_t) low;
    if (!osc_rdma_extent_holds(whole, address, (uint64_t) high - (uint64_t) low)) {
        return NULL;
    }
    int owner = last;
    while ((uintptr_t) context->locals[owner].base > address) {
        owner--;
    }
    /* Only loads and stores can go on into yet another part. */
    const osc_rdma_extent_t part
        = {(uintptr_t) context->locals[owner].base, osc_rdma_peer_info(context, owner)->size};
    return window->all_direct
                   || osc_rdma_extent_holds(part, address, (uint64_t) high - (uint64_t) low)
               ? osc_rdma_peer(context, owner)
               : NULL;
}
