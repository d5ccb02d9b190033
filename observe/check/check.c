/* SPDX-License-Identifier: BSD-3-Clause */
/* The life of the checkers, and their share of the progress engine. */
#include "compat/runtime.h"
#include "observe/check/finding.h"
#include "observe/check/mail.h"
#include "observe/check/pace.h"

#define TICK (10 * OSC_RDMA_MILLISECONDS)

enum { TURNS_PER_CLOCK = 16 };

osc_rdma_thread_lock_t osc_rdma_check_lock;

static bool is_started;
static opal_list_t checkers;
static uint64_t next_tick;

static void tick(uint64_t now)
{
    osc_rdma_checker_t *checker;
    OSC_RDMA_POKE(&next_tick, now + TICK);
    OPAL_LIST_FOREACH (checker, &checkers, osc_rdma_checker_t) {
        osc_rdma_log_mail(checker);
        if (now >= checker->next_sweep) {
            osc_rdma_history_sweep(checker);
        }
    }
    osc_rdma_findings_print_overdue(now);
}

static int on_progress(void)
{
    static _Thread_local unsigned turns;
    const uint64_t now = 0 == ++turns % TURNS_PER_CLOCK ? osc_rdma_nanoseconds() : 0;
    const bool is_due = now > OSC_RDMA_PEEK(&next_tick);
    const bool has_mail = osc_rdma_mail_has_come();
    osc_rdma_pace_poll();
    if ((has_mail || is_due) && osc_rdma_thread_trylock(&osc_rdma_check_lock)) {
        osc_rdma_mail_read();
        if (is_due) {
            tick(now);
        }
        osc_rdma_thread_unlock(&osc_rdma_check_lock);
    }
    return has_mail;
}

static void start_once(void)
{
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    if (!is_started) {
        is_started = true;
        OBJ_CONSTRUCT(&checkers, opal_list_t);
        osc_rdma_sites_init();
        osc_rdma_findings_init();
        osc_rdma_mail_init();
        (void) opal_progress_register(on_progress);
    }
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
}

void osc_rdma_checkers_finalize(void)
{
    if (is_started) {
        is_started = false;
        (void) opal_progress_unregister(on_progress);
        osc_rdma_mail_finalize();
        osc_rdma_findings_finalize();
        osc_rdma_sites_finalize();
    }
}

bool osc_rdma_checkers_share_memory(void)
{
    const osc_rdma_checker_t *checker;
    OPAL_LIST_FOREACH (checker, &checkers, osc_rdma_checker_t) {
        if (OSC_RDMA_PEEK(&checker->window->shares_pointers)) {
            return true;
        }
    }
    return false;
}

void osc_rdma_checkers_make_room(void)
{
    osc_rdma_checker_t *checker;
    OPAL_LIST_FOREACH (checker, &checkers, osc_rdma_checker_t) {
        osc_rdma_history_forget_older_half(checker);
    }
}

void osc_rdma_checker_create(osc_rdma_window_t *window, osc_rdma_clock_t clock,
                             ompi_communicator_t *comm)
{
    const osc_rdma_context_t *context = &window->context;
    osc_rdma_checker_t *checker = osc_rdma_essential(calloc(1, sizeof *checker));
    start_once();
    checker->window = window;
    checker->clock = clock;
    checker->carrier = osc_rdma_mail_open(comm);
    checker->targets
        = osc_rdma_essential(calloc((size_t) context->size, sizeof(osc_rdma_target_t *)));
    checker->earliest_new = UINT64_MAX;
    checker->copies[0].offsets.size = context->dynamic ? 0 : context->bytes;
    OBJ_CONSTRUCT(&checker->item, opal_list_item_t);
    OBJ_CONSTRUCT(&checker->busy, opal_list_t);
    OBJ_CONSTRUCT(&checker->with_letters, opal_list_t);
    OBJ_CONSTRUCT(&checker->epoch, opal_list_t);
    OBJ_CONSTRUCT(&checker->history, opal_list_t);

    osc_rdma_thread_lock(&osc_rdma_check_lock);
    opal_list_append(&checkers, &checker->item);
    window->observers.checker = checker;
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    /* The first site loads the debug information, which would set the ranks apart later on. */
    (void) osc_rdma_site_here("MPI_Win_create");
    osc_rdma_flush_and_meet(window, false);
}

static const char *unfinished_epoch(const osc_rdma_window_t *window, const char **missing)
{
    if (osc_rdma_epoch_is(&window->epochs, OSC_RDMA_PASSIVE)) {
        *missing = osc_rdma_epoch_is(&window->epochs, OSC_RDMA_LOCK)
                       ? "an MPI_Win_unlock before it"
                       : "an MPI_Win_unlock_all before it";
        return "a lock is still held";
    }
    *missing = window->started          ? "an MPI_Win_complete before it"
               : window->epochs.exposed ? "an MPI_Win_wait before it"
                                        : "an MPI_Win_fence before it";
    return window->started || window->epochs.exposed
                   || !opal_list_is_empty(&window->observers.checker->busy)
               ? "an epoch is still open"
               : NULL;
}

static void report_unfinished_epoch(osc_rdma_checker_t *checker, const char *call)
{
    const char *missing;
    const char *what = unfinished_epoch(checker->window, &missing);
    if (NULL != what) {
        const osc_rdma_party_t party = {osc_rdma_site_here(call), checker->window->context.rank};
        osc_rdma_thread_lock(&osc_rdma_check_lock);
        osc_rdma_find(checker, (osc_rdma_finding_t){{party}, missing}, "comes while %s", what);
        osc_rdma_thread_unlock(&osc_rdma_check_lock);
    }
}

static void finish_as_origin(osc_rdma_checker_t *checker, const char *call)
{
    report_unfinished_epoch(checker, call);
    osc_rdma_complete_operations(checker, OSC_RDMA_ALL_TARGETS, true);
    osc_rdma_mail_settle(checker);
}

void osc_rdma_checker_end_of_world(osc_rdma_checker_t *checker)
{
    finish_as_origin(checker, "MPI_Finalize");
}

/* The program may have freed the window's memory already. */
static void finish_as_target(osc_rdma_checker_t *checker)
{
    checker->has_detached = true;
    osc_rdma_history_end(checker);
}

void osc_rdma_checker_before_free(osc_rdma_checker_t *checker)
{
    finish_as_origin(checker, "MPI_Win_free");
    osc_rdma_release_locks(checker->window);
    osc_rdma_flush_and_meet(checker->window, false);
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    finish_as_target(checker);
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    osc_rdma_mail_settle(checker);
}

void osc_rdma_checker_free(osc_rdma_checker_t *checker)
{
    osc_rdma_carrier_t *carrier = checker->carrier;
    osc_rdma_thread_lock(&osc_rdma_check_lock);
    checker->carrier = NULL;
    finish_as_target(checker);
    osc_rdma_abandon_operations(checker);
    for (int rank = 0; rank < checker->window->context.size; rank++) {
        if (NULL != checker->targets[rank]) {
            osc_rdma_log_drop(checker->targets[rank]);
            free(checker->targets[rank]);
        }
    }
    opal_list_remove_item(&checkers, &checker->item);
    checker->window->observers.checker = NULL;
    osc_rdma_thread_unlock(&osc_rdma_check_lock);
    carrier->close(carrier);
    free(checker->targets);
    free(checker);
}
