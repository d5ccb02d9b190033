/* SPDX-License-Identifier: BSD-3-Clause */
/* A window, and the entry points that Open MPI calls. This layer keeps MPI's rules, and knows no
 * transport. */
#ifndef OSC_RDMA_H
#define OSC_RDMA_H

#include "compat/host.h"
#include "ompi/mca/osc/osc.h"
#include "ompi/win/win.h"
#include "path/peer.h"

typedef enum {
    OSC_RDMA_NO_EPOCH,
    OSC_RDMA_AFTER_FENCE, /* becomes a fence epoch with the first operation */
    OSC_RDMA_FENCE_EPOCH,
    OSC_RDMA_START_EPOCH,
    OSC_RDMA_LOCK_EPOCH,
    OSC_RDMA_LOCK_ALL_EPOCH,
} osc_rdma_epoch_t;

typedef enum {
    OSC_RDMA_PUT,
    OSC_RDMA_GET,
    OSC_RDMA_ACCUMULATE,
    OSC_RDMA_GET_ACCUMULATE,
    OSC_RDMA_FETCH_AND_OP,
    OSC_RDMA_COMPARE_AND_SWAP,
    OSC_RDMA_KINDS,
} osc_rdma_kind_t;

typedef enum {
    OSC_RDMA_LOCKING,
    OSC_RDMA_FLUSHING,
    OSC_RDMA_SYNCHRONIZING,
    OSC_RDMA_TIMERS
} osc_rdma_timer_t;

/* Kept only while the window is observed. */
typedef struct {
    int64_t operations[OSC_RDMA_KINDS];
    int64_t bytes[OSC_RDMA_KINDS];
    int64_t array_updates; /* of more than one element */
    int64_t nanoseconds[OSC_RDMA_TIMERS];
} osc_rdma_counters_t;

/* The peers of a group. Programs use the same group epoch after epoch, so it is kept. */
typedef struct {
    ompi_group_t *group;
    osc_rdma_peer_t **peers;
    int count;
} osc_rdma_party_t;

/* What MPI_Win_get_info reports: the values in effect. */
typedef struct {
    bool blocking_fence;
    char ordering[sizeof "rar,raw,war,waw"];
    char alignment[24];
    char routes[96];
} osc_rdma_hints_t;

typedef struct {
    ompi_osc_base_module_t super;

    bool open_to_all; /* the access epoch includes every rank, with nothing more to do for any */
    bool plain;       /* nothing is observed or staged, so the short cuts may be taken */
    uint8_t epoch;    /* an osc_rdma_epoch_t */
    int until_progress;
    unsigned mailbox_turns;
    osc_rdma_domain_t domain;

    ompi_win_t *win;
    osc_rdma_guard_t guard; /* of the epochs, here and in the peers */
    int locks;
    bool lock_all_unchecked;
    osc_rdma_peer_t *locked_on_demand;
    bool shares_pointers; /* the program may load and store its neighbours' memory */

    osc_rdma_party_t targets, origins;
    bool exposed;
    uint64_t completions_due;

    bool observed;
    bool has_accelerator;
    osc_rdma_hints_t hints;
    osc_rdma_counters_t counters;
    ompi_communicator_t *report_comm;
} osc_rdma_window_t;

/* The MCA parameters of this layer. */
typedef struct {
    unsigned priority;
    bool single_intrinsic;
    int on_demand;
    size_t alignment;
    char *mtls;
    bool report;
} osc_rdma_params_t;

extern osc_rdma_params_t osc_rdma_params;

OMPI_DECLSPEC extern ompi_osc_base_component_t mca_osc_rdma_component;

OSC_RDMA_INLINE osc_rdma_window_t *osc_rdma_window_of(const ompi_win_t *win)
{
    return (osc_rdma_window_t *) win->w_osc_module;
}

/* osc_rdma_params.c */
int osc_rdma_params_register(void);
void osc_rdma_params_check(void);
bool osc_rdma_params_is_default(const char *name);

/* osc_rdma_window.c */
int osc_rdma_window_create(ompi_win_t *win, void **base, size_t size, osc_rdma_unit_t disp_unit,
                           ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model);
void osc_rdma_progress(osc_rdma_window_t *window);

/* For calls that may complete at once, so that a program's loop of them still makes progress. */
OSC_RDMA_INLINE void osc_rdma_tick(osc_rdma_window_t *window)
{
    const int left = __atomic_load_n(&window->until_progress, __ATOMIC_RELAXED);
    __atomic_store_n(&window->until_progress, left - 1, __ATOMIC_RELAXED);
    if (OPAL_UNLIKELY(left <= 0)) {
        osc_rdma_progress(window);
    }
}

/* osc_rdma_info.c */
void osc_rdma_info_read(osc_rdma_window_t *window, opal_info_t *info,
                        osc_rdma_domain_request_t *request);
void osc_rdma_info_publish(osc_rdma_window_t *window);

/* osc_rdma_error.c. Says what was wrong if the error is going to be fatal, and returns its class.
 */
OSC_RDMA_PRINTF(4, 5)
OSC_RDMA_COLD int osc_rdma_misuse(const osc_rdma_window_t *window, int error_class,
                                  const char *call, const char *format, ...);
OSC_RDMA_COLD int osc_rdma_out_of_memory(const osc_rdma_window_t *window, const char *call);
OSC_RDMA_COLD int osc_rdma_failed(const osc_rdma_window_t *window, int status, const char *call,
                                  int rank);
OSC_RDMA_COLD int osc_rdma_take_late_error(osc_rdma_window_t *window, const char *call);

/* What a call that completes operations returns. */
OSC_RDMA_INLINE int osc_rdma_completed(osc_rdma_window_t *window, const char *call)
{
    return OPAL_LIKELY(OMPI_SUCCESS == OSC_RDMA_LOAD(&window->domain.late_error))
               ? OMPI_SUCCESS
               : osc_rdma_take_late_error(window, call);
}

/* osc_rdma_counters.c */
extern const char *const osc_rdma_kind_names[OSC_RDMA_KINDS];
void osc_rdma_counters_register(void);
void osc_rdma_observe(osc_rdma_window_t *window);
uint64_t osc_rdma_call_begins(const char *call);
void osc_rdma_call_ends(osc_rdma_window_t *window, osc_rdma_timer_t timer, uint64_t began);

/* These bracket a call that may wait. */
OSC_RDMA_INLINE uint64_t osc_rdma_enter(const osc_rdma_window_t *window, const char *call)
{
    return OPAL_UNLIKELY(window->observed) ? osc_rdma_call_begins(call) : 0;
}

OSC_RDMA_INLINE void osc_rdma_leave(osc_rdma_window_t *window, osc_rdma_timer_t timer,
                                    uint64_t began)
{
    if (OPAL_UNLIKELY(0 != began)) {
        osc_rdma_call_ends(window, timer, began);
    }
}

/* osc_rdma_report.c. Collective. */
void osc_rdma_report(const osc_rdma_window_t *window);

/* osc_rdma_dynamic.c */
int osc_rdma_attach(ompi_win_t *win, void *base, size_t size);
int osc_rdma_detach(ompi_win_t *win, const void *base);

/* osc_rdma_active.c */
int osc_rdma_fence(int assertions, ompi_win_t *win);
int osc_rdma_start(ompi_group_t *group, int assertions, ompi_win_t *win);
int osc_rdma_complete(ompi_win_t *win);
int osc_rdma_post(ompi_group_t *group, int assertions, ompi_win_t *win);
int osc_rdma_wait_exposure(ompi_win_t *win);
int osc_rdma_test_exposure(ompi_win_t *win, int *flag);
void osc_rdma_party_free(osc_rdma_party_t *party);

/* osc_rdma_lock.c */
int osc_rdma_lock(int lock_type, int rank, int assertions, ompi_win_t *win);
int osc_rdma_unlock(int rank, ompi_win_t *win);
int osc_rdma_lock_all(int assertions, ompi_win_t *win);
int osc_rdma_unlock_all(ompi_win_t *win);

/* Inside MPI_Win_lock_all, before the first use of a peer. */
void osc_rdma_lock_on_demand(osc_rdma_window_t *window, osc_rdma_peer_t *peer);

/* For a window that is freed inside an epoch. */
void osc_rdma_release_locks(osc_rdma_window_t *window);

/* osc_rdma_flush.c */
int osc_rdma_flush(int rank, ompi_win_t *win);
int osc_rdma_flush_all(ompi_win_t *win);
int osc_rdma_flush_local(int rank, ompi_win_t *win);
int osc_rdma_flush_local_all(ompi_win_t *win);
int osc_rdma_sync(ompi_win_t *win);

#endif
