/* SPDX-License-Identifier: BSD-3-Clause */
/* The checker's state, and what its files offer each other. One lock guards it all. A function is
 * called with that held, unless it says that it waits. */
#ifndef OSC_RDMA_OBSERVE_CHECK_CHECKER_H
#define OSC_RDMA_OBSERVE_CHECK_CHECKER_H

#include "net/carrier.h"
#include "observe/check/check.h"
#include "observe/check/record.h"

#define OSC_RDMA_MILLISECONDS UINT64_C(1000000)

enum { OSC_RDMA_MOST_PROBED = 8, OSC_RDMA_MOST_SUSPECTS = 32, OSC_RDMA_MOST_COPIES = 16 };
enum { OSC_RDMA_ALL_TARGETS = -1 };

extern osc_rdma_thread_lock_t osc_rdma_check_lock;

/* What an origin has for one target. */
typedef struct {
    opal_list_item_t item; /* among the busy targets */
    osc_rdma_peer_t *peer;
    bool is_busy;
    opal_list_t using_buffers, travelling; /* operations, before and after local completion */
    osc_rdma_index_t index;

    opal_list_item_t mail_item; /* among the targets with letters */
    opal_list_t letters;
    int unanswered;
    uint64_t last_mailed;
    bool has_missed_a_write;
} osc_rdma_target_t;

typedef enum {
    OSC_RDMA_OPERAND,
    OSC_RDMA_COMPARAND,
    OSC_RDMA_RESULT,
    OSC_RDMA_ROLES
} osc_rdma_role_t;

typedef struct {
    osc_rdma_record_t *record; /* NULL if the call has no such buffer */
    bool is_watched;
    uint64_t digest;
} osc_rdma_user_buffer_t;

/* A call that is not complete. */
typedef struct {
    opal_list_item_t item;
    osc_rdma_checker_t *checker;
    osc_rdma_target_t *target;
    osc_rdma_record_t *record;
    const osc_rdma_element_t *element; /* of an accumulate */
    uintptr_t thread;
    uint64_t serial;
    uint64_t began, handed_over, heard; /* by our own clock */
    bool fetches, uses_buffers;
    osc_rdma_user_buffer_t buffers[OSC_RDMA_ROLES];
    char *result; /* where it arrives, or NULL if that is in the program's buffer */
    size_t bytes;
    struct osc_rdma_tracker *tracker;
} osc_rdma_operation_t;

/* Memory of the window, and what its start held when the exposure began. */
typedef struct {
    osc_rdma_extent_t offsets;
    char *copy;
    size_t copied;
} osc_rdma_copy_t;

struct osc_rdma_checker {
    opal_list_item_t item;
    osc_rdma_window_t *window;
    osc_rdma_carrier_t *carrier; /* NULL once other ranks are gone */
    int64_t unanswered;
    osc_rdma_clock_t clock;
    bool is_asking_the_time;

    /* As an origin. */
    osc_rdma_target_t **targets;
    opal_list_t busy, with_letters;
    uint64_t serial;
    osc_rdma_operation_t *probed[OSC_RDMA_MOST_PROBED];

    /* As a target. */
    opal_list_t epoch, history; /* records of active and of passive epochs */
    uint64_t earliest_new;      /* issue among those of the history that are yet to be compared */
    uint64_t horizon;           /* records that were pending until then have been dropped */
    uint64_t next_sweep;
    osc_rdma_record_t *suspects[OSC_RDMA_MOST_SUSPECTS];
    bool has_missed_a_write; /* so that a change proves no store */
    bool has_detached;
    osc_rdma_copy_t copies[OSC_RDMA_MOST_COPIES];
    uint64_t exposed; /* when the program went on after those copies were made, at the earliest */
};

/* One of our own times by the window's clock, at the earliest and at the latest. */
OSC_RDMA_INLINE uint64_t osc_rdma_at_earliest(const osc_rdma_checker_t *checker, uint64_t time)
{
    const int64_t earliest = (int64_t) time + osc_rdma_clock_at(checker->clock, time).least;
    return earliest > 0 ? (uint64_t) earliest : 0;
}

OSC_RDMA_INLINE uint64_t osc_rdma_at_latest(const osc_rdma_checker_t *checker, uint64_t time)
{
    return time + (uint64_t) osc_rdma_clock_at(checker->clock, time).most;
}

/* check.c. Whether some window of this process lets other ranks store into its memory. */
bool osc_rdma_checkers_share_memory(void);

/* Waits. Reports what leniency has forgiven this thread's call, and returns whether there was any.
 */
bool osc_rdma_report_forgiven(osc_rdma_checker_t *checker, const char *call);

/* issue.c */
osc_rdma_target_t *osc_rdma_target_for(osc_rdma_checker_t *checker, osc_rdma_peer_t *peer);

/* complete.c. The first waits: it completes the operations so far to a rank, or to all. */
void osc_rdma_complete_operations(osc_rdma_checker_t *checker, int rank, bool remotely);
void osc_rdma_complete_locally(osc_rdma_operation_t *operation);

/* Forgets them all, and touches none of the program's memory. */
void osc_rdma_abandon_operations(osc_rdma_checker_t *checker);
void osc_rdma_operation_free(osc_rdma_operation_t *operation);

/* clash.c. Reports two overlapping accesses to that rank, unless MPI allows them at once. */
void osc_rdma_judge_overlap(osc_rdma_checker_t *checker, int rank, const osc_rdma_span_t *earlier,
                            const osc_rdma_span_t *later);

/* buffers.c, in this order. The first fails if there is no room. */
bool osc_rdma_buffers_record(osc_rdma_operation_t *operation, const osc_rdma_call_t *call,
                             const osc_rdma_checked_t *checked);
void osc_rdma_buffers_enter(osc_rdma_operation_t *operation);
void osc_rdma_buffers_poison(osc_rdma_operation_t *operation);
void osc_rdma_buffers_deliver(osc_rdma_operation_t *operation);
void osc_rdma_buffers_free(osc_rdma_operation_t *operation);

/* request.c. The first gives the program a request in place of `*request`. */
void osc_rdma_tracker_attach(osc_rdma_operation_t *operation, ompi_request_t **request);
void osc_rdma_tracker_detach(osc_rdma_operation_t *operation);

/* probe.c. These wait. The first takes a digest of a call's bytes at its target, if they are few.
 * The second looks again at those of this thread's probed operations to a rank, or to all. */
bool osc_rdma_probe(const osc_rdma_operation_t *operation, uint64_t *digest);
void osc_rdma_probe_again(osc_rdma_checker_t *checker, int rank);

/* log.c: records on their way to their targets. */
void osc_rdma_log_add(osc_rdma_checker_t *checker, osc_rdma_target_t *target,
                      const osc_rdma_record_t *record);
void osc_rdma_log_miss_write(osc_rdma_checker_t *checker, osc_rdma_target_t *target);
void osc_rdma_log_mail(osc_rdma_checker_t *checker);
void osc_rdma_log_on_receipt(osc_rdma_checker_t *checker, int rank);
void osc_rdma_log_read(osc_rdma_checker_t *checker, const char *data, size_t bytes);
void osc_rdma_log_drop(osc_rdma_target_t *target);

/* history.c: records at their target. The first takes the record over. */
void osc_rdma_history_add(osc_rdma_checker_t *checker, osc_rdma_record_t *record);
void osc_rdma_history_sweep(osc_rdma_checker_t *checker);
void osc_rdma_history_forget_older_half(osc_rdma_checker_t *checker);

/* These need all records of the active epoch, or of all time so far, and drop them. */
void osc_rdma_history_end_epoch(osc_rdma_checker_t *checker);
void osc_rdma_history_end(osc_rdma_checker_t *checker);

/* check.c */
void osc_rdma_checkers_make_room(void);

/* stores.c: the target's own stores. In an active epoch, */
bool osc_rdma_stores_copy_window(osc_rdma_checker_t *checker);
void osc_rdma_stores_judge(osc_rdma_checker_t *checker, const osc_rdma_record_t *record);
void osc_rdma_stores_end_epoch(osc_rdma_checker_t *checker);

/* and under locks, where a change is a store's unless some call turns up to explain it. */
void osc_rdma_stores_consider(osc_rdma_checker_t *checker, const osc_rdma_record_t *record);
void osc_rdma_stores_report_suspects(osc_rdma_checker_t *checker);

#endif
