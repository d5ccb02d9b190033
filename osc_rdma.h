/* SPDX-License-Identifier: BSD-3-Clause */
/* A window, and the entry points that Open MPI calls. This layer keeps MPI's rules, and reaches the
 * transports only through common/transport.h. */
#ifndef OSC_RDMA_H
#define OSC_RDMA_H

#include "common/wait.h"
#include "memory/arena.h"
#include "memory/mapping.h"
#include "ompi/mca/osc/osc.h"
#include "ompi/win/win.h"
#include "protocol/gate.h"
#include "sync/epoch.h"

typedef enum {
    OSC_RDMA_PUT,
    OSC_RDMA_GET,
    OSC_RDMA_ACCUMULATE,
    OSC_RDMA_GET_ACCUMULATE,
    OSC_RDMA_FETCH_AND_OP,
    OSC_RDMA_COMPARE_AND_SWAP,
    OSC_RDMA_KINDS,
} osc_rdma_kind_t;

typedef struct {
    const void *address;
    osc_rdma_count_t count;
    ompi_datatype_t *type;
} osc_rdma_argument_t;

/* A communication call as the program made it. */
typedef struct {
    const char *name;
    osc_rdma_kind_t kind;
    int rank;
    ptrdiff_t disp;
    osc_rdma_argument_t target, origin, result; /* the target has no address */
    const void *compare;
    ompi_op_t *op;
    ompi_request_t **request; /* NULL unless it is a request form */
} osc_rdma_call_t;

typedef enum {
    OSC_RDMA_WIN_LOCK,
    OSC_RDMA_WIN_LOCK_ALL,
    OSC_RDMA_WIN_UNLOCK,
    OSC_RDMA_WIN_UNLOCK_ALL,
    OSC_RDMA_WIN_FLUSH,
    OSC_RDMA_WIN_FLUSH_ALL,
    OSC_RDMA_WIN_FLUSH_LOCAL,
    OSC_RDMA_WIN_FLUSH_LOCAL_ALL,
    OSC_RDMA_WIN_FENCE,
    OSC_RDMA_WIN_START,
    OSC_RDMA_WIN_COMPLETE,
    OSC_RDMA_WIN_POST,
    OSC_RDMA_WIN_WAIT,
    OSC_RDMA_WIN_TEST,
    OSC_RDMA_WIN_SYNC,
} osc_rdma_sync_kind_t;

/* And a synchronization call, with the arguments that its kind has. */
typedef struct {
    const char *name;
    osc_rdma_sync_kind_t kind;
    int rank;
    int assertions;
    osc_rdma_lock_mode_t mode;
    ompi_group_t *group;
    int *flag;
} osc_rdma_sync_call_t;

/* The peers of a group. Programs use the same group epoch after epoch, so it is kept. */
typedef struct {
    ompi_group_t *group;
    osc_rdma_peer_t **peers;
    int count;
    uint64_t weight; /* of all their completions */
} osc_rdma_group_t;

/* What MPI_Win_get_info reports: the values in effect. */
typedef struct {
    bool no_locks, blocking_fence;
    char ordering[sizeof "rar,raw,war,waw"];
    char alignment[24];
    char routes[96];
} osc_rdma_info_t;

/* What a window has mapped and allocated. */
typedef struct {
    osc_rdma_segment_t segment, table; /* the node's */
    osc_rdma_block_t *control_block;
    void *data, *control, *peer_infos;
    struct osc_rdma_local_memory {
        osc_rdma_mapping_t *arena;
        osc_rdma_segment_t heap;
    } * locals;
} osc_rdma_memory_t;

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
    int64_t array_accumulates; /* of more than one element */
    int64_t nanoseconds[OSC_RDMA_TIMERS];
} osc_rdma_counters_t;

/* What observe/ keeps for a window. */
typedef struct {
    opal_list_item_t item;
    ompi_communicator_t *report_comm;
    struct osc_rdma_checker *checker;
    bool in_job_report;
    bool in_traced_fence;
} osc_rdma_observers_t;

typedef struct {
    ompi_osc_base_module_t super;

    osc_rdma_epochs_t epochs;
    bool observed;        /* so every call takes the slow path */
    bool has_accelerator; /* so a buffer may be on it */
    bool plain;           /* neither */
    bool all_direct;      /* every operation is complete when it returns */
    int until_progress;
    unsigned polls;
    osc_rdma_context_t context;

    ompi_win_t *win;
    osc_rdma_thread_lock_t lock; /* of the epochs, here and in the peers */
    int locks, exclusive_locks;  /* from MPI_Win_lock */
    osc_rdma_gate_t gate;
    bool lock_all_unchecked;
    osc_rdma_peer_t *locked_on_demand;
    bool shares_pointers; /* the program may load and store its neighbours' memory */

    uint64_t barriers;
    osc_rdma_group_t targets, origins;
    bool started; /* there was an MPI_Win_start, even if its epoch has lapsed */
    uint64_t completions_due;

    opal_list_t lock_waiters; /* threads that wait for another's MPI_Win_unlock, oldest first */
    osc_rdma_memory_t memory;
    osc_rdma_info_t info;
    char notes[512]; /* why better ways were given up */
    osc_rdma_counters_t counters;
    osc_rdma_observers_t observers;
} osc_rdma_window_t;

OSC_RDMA_INLINE osc_rdma_window_t *osc_rdma_window_of(const ompi_win_t *win)
{
    return (osc_rdma_window_t *) win->w_osc_module;
}

OSC_RDMA_INLINE osc_rdma_window_t *osc_rdma_window_with(const osc_rdma_context_t *context)
{
    return OSC_RDMA_CONTAINER(context, osc_rdma_window_t, context);
}

void osc_rdma_progress(osc_rdma_window_t *window);

/* For calls that may complete at once, so that a program's loop of them still makes progress. */
OSC_RDMA_INLINE void osc_rdma_tick(osc_rdma_window_t *window)
{
    const int left = OSC_RDMA_PEEK(&window->until_progress);
    OSC_RDMA_POKE(&window->until_progress, left - 1);
    if (OPAL_UNLIKELY(left <= 0)) {
        osc_rdma_progress(window);
    }
}

/* osc_rdma_component.c */
OMPI_DECLSPEC extern ompi_osc_base_component_t mca_osc_rdma_component;

/* Best first, and then NULL. */
extern const osc_rdma_transport_t *const osc_rdma_transports[];

/* osc_rdma_peer.c */
typedef struct {
    osc_rdma_iface_t *data, *atomics; /* NULL if nothing reaches there */
} osc_rdma_route_t;

osc_rdma_route_t osc_rdma_route_to(const osc_rdma_context_t *context, osc_rdma_place_t place);

/* The route of the peers at a distance, and its name. False if there are none. */
bool osc_rdma_usual_route(const osc_rdma_context_t *context, osc_rdma_distance_t distance,
                          osc_rdma_route_t *route, char *name, size_t capacity);

osc_rdma_peer_t *osc_rdma_peer_make(osc_rdma_context_t *context, int rank);
void osc_rdma_peer_free(osc_rdma_peer_t *peer);

/* osc_rdma_comm.c */
int osc_rdma_put(const void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                 int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                 ompi_datatype_t *target_type, ompi_win_t *win);
int osc_rdma_get(void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                 int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                 ompi_datatype_t *target_type, ompi_win_t *win);
int osc_rdma_rput(const void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                  int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                  ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request);
int osc_rdma_rget(void *origin, osc_rdma_count_t origin_count, ompi_datatype_t *origin_type,
                  int rank, ptrdiff_t disp, osc_rdma_count_t target_count,
                  ompi_datatype_t *target_type, ompi_win_t *win, ompi_request_t **request);

/* osc_rdma_accumulate.c */
int osc_rdma_accumulate(const void *origin, osc_rdma_count_t origin_count,
                        ompi_datatype_t *origin_type, int rank, ptrdiff_t disp,
                        osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_op_t *op,
                        ompi_win_t *win);
int osc_rdma_raccumulate(const void *origin, osc_rdma_count_t origin_count,
                         ompi_datatype_t *origin_type, int rank, ptrdiff_t disp,
                         osc_rdma_count_t target_count, ompi_datatype_t *target_type, ompi_op_t *op,
                         ompi_win_t *win, ompi_request_t **request);
int osc_rdma_get_accumulate(const void *origin, osc_rdma_count_t origin_count,
                            ompi_datatype_t *origin_type, void *result,
                            osc_rdma_count_t result_count, ompi_datatype_t *result_type, int rank,
                            ptrdiff_t disp, osc_rdma_count_t target_count,
                            ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win);
int osc_rdma_rget_accumulate(const void *origin, osc_rdma_count_t origin_count,
                             ompi_datatype_t *origin_type, void *result,
                             osc_rdma_count_t result_count, ompi_datatype_t *result_type, int rank,
                             ptrdiff_t disp, osc_rdma_count_t target_count,
                             ompi_datatype_t *target_type, ompi_op_t *op, ompi_win_t *win,
                             ompi_request_t **request);
int osc_rdma_fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                          ptrdiff_t disp, ompi_op_t *op, ompi_win_t *win);
int osc_rdma_compare_and_swap(const void *origin, const void *compare, void *result,
                              ompi_datatype_t *type, int rank, ptrdiff_t disp, ompi_win_t *win);

/* osc_rdma_sync.c */
int osc_rdma_win_fence(int assertions, ompi_win_t *win);
int osc_rdma_win_start(ompi_group_t *group, int assertions, ompi_win_t *win);
int osc_rdma_win_complete(ompi_win_t *win);
int osc_rdma_win_post(ompi_group_t *group, int assertions, ompi_win_t *win);
int osc_rdma_win_wait(ompi_win_t *win);
int osc_rdma_win_test(ompi_win_t *win, int *flag);
int osc_rdma_win_lock(int lock_type, int rank, int assertions, ompi_win_t *win);
int osc_rdma_win_unlock(int rank, ompi_win_t *win);
int osc_rdma_win_lock_all(int assertions, ompi_win_t *win);
int osc_rdma_win_unlock_all(ompi_win_t *win);
int osc_rdma_win_flush(int rank, ompi_win_t *win);
int osc_rdma_win_flush_all(ompi_win_t *win);
int osc_rdma_win_flush_local(int rank, ompi_win_t *win);
int osc_rdma_win_flush_local_all(ompi_win_t *win);
int osc_rdma_win_sync(ompi_win_t *win);

#endif
