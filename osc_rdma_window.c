/* SPDX-License-Identifier: BSD-3-Clause */
/* Creates and frees a window of any flavor. */
#include "compat/accelerator.h"
#include "osc_rdma_access.h"
#include "path/mailbox/mailbox.h"
#include "path/message/message.h"
#include "path/settings.h"

#include <stdio.h>

/* Calls between two turns of the progress engine, by whether other ranks depend on our turns. */
enum { CALLS_WHEN_NEEDED = 4, CALLS_OTHERWISE = 128 };

void osc_rdma_progress(osc_rdma_window_t *window)
{
    const osc_rdma_domain_t *domain = &window->domain;
    const bool needed = domain->uses_messages || NULL != domain->nic;
    if (!needed && domain->uses_mailbox && 0 != ++window->mailbox_turns % CALLS_OTHERWISE) {
        (void) osc_rdma_mailbox_serve();
        __atomic_store_n(&window->until_progress, 0, __ATOMIC_RELAXED);
        return;
    }
    opal_progress();
    const int calls = needed ? CALLS_WHEN_NEEDED : domain->uses_mailbox ? 0 : CALLS_OTHERWISE;
    __atomic_store_n(&window->until_progress, calls, __ATOMIC_RELAXED);
}

static const osc_rdma_member_t *first_with_memory(const osc_rdma_domain_t *domain)
{
    for (int i = 0; i < domain->member_count; i++) {
        const osc_rdma_member_t *member = &domain->members[i];
        if (NULL != member->base && 0 != osc_rdma_card(domain, member->rank)->size) {
            return member;
        }
    }
    return NULL;
}

static void *address_of(const osc_rdma_window_t *window, const osc_rdma_member_t *member)
{
    const bool apart = MPI_WIN_FLAVOR_SHARED == window->win->w_flavor
                       && 0 != (window->domain.wishes & OSC_RDMA_NONCONTIGUOUS);
    return NULL == member || (apart && 0 == osc_rdma_card(&window->domain, member->rank)->size)
               ? NULL
               : member->base;
}

/* As of MPI 4.1 this serves every flavor but dynamic, with size zero for memory not mapped here. */
static int shared_query(ompi_win_t *win, int rank, size_t *size, osc_rdma_unit_t *disp_unit,
                        void *base)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    const osc_rdma_domain_t *domain = &window->domain;
    *size = 0;
    if (domain->dynamic) {
        return osc_rdma_misuse(window, MPI_ERR_RMA_FLAVOR, "MPI_Win_shared_query",
                               "the window is dynamic");
    }
    const osc_rdma_member_t *member
        = MPI_PROC_NULL == rank ? first_with_memory(domain) : osc_rdma_member(domain, rank);
    if (MPI_PROC_NULL == rank) {
        rank = NULL != member ? member->rank : 0;
    }
    void *address = address_of(window, member);
    if (NULL != address) {
        *size = osc_rdma_card(domain, rank)->size;
        window->shares_pointers = window->shares_pointers || rank != domain->rank;
    }
    *disp_unit = osc_rdma_card(domain, rank)->disp_unit;
    memcpy(base, &address, sizeof address);
    return OMPI_SUCCESS;
}

static int free_window(ompi_win_t *win)
{
    osc_rdma_window_t *window = osc_rdma_window_of(win);
    (void) osc_rdma_enter(window, "MPI_Win_free");
    if (!osc_rdma_host_is_finalizing()) {
        osc_rdma_release_locks(window);
        if (NULL != window->report_comm) {
            osc_rdma_report(window);
            (void) ompi_comm_free(&window->report_comm);
        }
    }
    osc_rdma_domain_close(&window->domain);
    osc_rdma_party_free(&window->targets);
    osc_rdma_party_free(&window->origins);
    free(window);
    win->w_osc_module = NULL;
    return OMPI_SUCCESS;
}

static const ompi_osc_base_module_t entry_points = {
    .osc_win_shared_query = shared_query,
    .osc_win_attach = osc_rdma_attach,
    .osc_win_detach = osc_rdma_detach,
    .osc_free = free_window,
    .osc_put = osc_rdma_put,
    .osc_get = osc_rdma_get,
    .osc_accumulate = osc_rdma_accumulate,
    .osc_compare_and_swap = osc_rdma_compare_and_swap,
    .osc_fetch_and_op = osc_rdma_fetch_and_op,
    .osc_get_accumulate = osc_rdma_get_accumulate,
    .osc_rput = osc_rdma_rput,
    .osc_rget = osc_rdma_rget,
    .osc_raccumulate = osc_rdma_raccumulate,
    .osc_rget_accumulate = osc_rdma_rget_accumulate,
    .osc_fence = osc_rdma_fence,
    .osc_start = osc_rdma_start,
    .osc_complete = osc_rdma_complete,
    .osc_post = osc_rdma_post,
    .osc_wait = osc_rdma_wait_exposure,
    .osc_test = osc_rdma_test_exposure,
    .osc_lock = osc_rdma_lock,
    .osc_unlock = osc_rdma_unlock,
    .osc_lock_all = osc_rdma_lock_all,
    .osc_unlock_all = osc_rdma_unlock_all,
    .osc_sync = osc_rdma_sync,
    .osc_flush = osc_rdma_flush,
    .osc_flush_all = osc_rdma_flush_all,
    .osc_flush_local = osc_rdma_flush_local,
    .osc_flush_local_all = osc_rdma_flush_local_all,
};

static void finish_window(osc_rdma_window_t *window, ompi_communicator_t *comm)
{
    ompi_win_t *win = window->win;
    char name[MPI_MAX_OBJECT_NAME];
    (void) snprintf(name, sizeof name, "rdma window %d", osc_rdma_card(&window->domain, 0)->id);
    (void) ompi_win_set_name(win, name);

    window->super = entry_points;
    window->shares_pointers = MPI_WIN_FLAVOR_SHARED == win->w_flavor;
    window->has_accelerator = osc_rdma_accelerator_present();
    window->plain = !window->has_accelerator;
    win->w_osc_module = &window->super;
    osc_rdma_info_publish(window);

    if (0 == (window->domain.wishes & OSC_RDMA_NO_REPORT)
        && OMPI_SUCCESS != ompi_comm_dup(comm, &window->report_comm)) {
        window->report_comm = NULL;
    }
    if (NULL != window->report_comm || 0 != osc_rdma_settings.stall_seconds) {
        osc_rdma_observe(window);
    }
    OSC_RDMA_VERBOSE(10, "\"%s\" has routes %s", name, window->hints.routes);
}

int osc_rdma_window_create(ompi_win_t *win, void **base, size_t size, osc_rdma_unit_t disp_unit,
                           ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    osc_rdma_domain_request_t request = {.comm = comm,
                                         .flavor = flavor,
                                         .base = MPI_WIN_FLAVOR_CREATE == flavor ? *base : NULL,
                                         .bytes = size,
                                         .disp_unit = disp_unit};
    osc_rdma_window_t *window = calloc(1, sizeof *window);
    if (NULL == window) {
        osc_rdma_domain_t stand_in = {.name = win->w_name};
        request.out_of_memory = true;
        (void) osc_rdma_domain_open(&stand_in, &request);
        return OMPI_ERR_OUT_OF_RESOURCE;
    }

    window->win = win;
    window->domain.name = win->w_name;
    osc_rdma_info_read(window, info, &request);
    const int status = osc_rdma_domain_open(&window->domain, &request);
    if (OMPI_SUCCESS != status) {
        free(window);
        return status;
    }
    finish_window(window, comm);
    if (MPI_WIN_FLAVOR_ALLOCATE == flavor || MPI_WIN_FLAVOR_SHARED == flavor) {
        *base = address_of(window, &window->domain.members[window->domain.member_index]);
    }
    *model = MPI_WIN_UNIFIED;
    return OMPI_SUCCESS;
}
