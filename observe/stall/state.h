/* SPDX-License-Identifier: BSD-3-Clause */
/* What a rank is doing, as it tells the rank that asks. Ranks are those of MPI_COMM_WORLD. */
#ifndef OSC_RDMA_OBSERVE_STALL_STATE_H
#define OSC_RDMA_OBSERVE_STALL_STATE_H

#include "observe/windows.h"

enum { OSC_RDMA_MOST_RANGES = 32, OSC_RDMA_MOST_HELD = 16, OSC_RDMA_MOST_TOLD = 16 };
enum { OSC_RDMA_EVERY_TARGET = -1 };

typedef enum {
    OSC_RDMA_SILENT,
    OSC_RDMA_IN_MPI,
    OSC_RDMA_FINALIZING,
    /* These wait: */
    OSC_RDMA_FOR_RANKS,     /* for each of `ranks` */
    OSC_RDMA_FOR_ANY_OF,    /* for some of them */
    OSC_RDMA_FOR_GATHERING, /* for those of them that are not in this wait */
    OSC_RDMA_FOR_HOLDERS,   /* for those of them whose locks are in the way of `wanted` */
} osc_rdma_activity_t;

typedef struct {
    uint64_t window;
    int32_t target; /* its rank in the window */
    int32_t exclusive;
} osc_rdma_held_lock_t;

/* Ranks from `first` to `last`, `step` apart. */
typedef struct {
    int32_t first, last, step;
} osc_rdma_rank_range_t;

/* The roots and cycles that a rank has reported during its wait. */
typedef struct {
    size_t count;
    uint64_t causes[OSC_RDMA_MOST_TOLD];
} osc_rdma_told_t;

typedef struct {
    osc_rdma_activity_t activity;
    bool is_asking;
    bool names_awaited; /* `what` reads on into the rank that is awaited */
    uint64_t nanoseconds;
    uint64_t window; /* the same on all its ranks */
    osc_rdma_held_lock_t wanted;
    int holders; /* of that lock, at least */

    size_t range_count, held_count;
    osc_rdma_rank_range_t ranks[OSC_RDMA_MOST_RANGES];
    osc_rdma_held_lock_t held[OSC_RDMA_MOST_HELD];
    osc_rdma_told_t told;

    char call[32], what[160];
    osc_rdma_name_t name;
} osc_rdma_state_t;

OSC_RDMA_INLINE bool osc_rdma_state_waits(const osc_rdma_state_t *state)
{
    return state->activity >= OSC_RDMA_FOR_RANKS;
}

/* state.c. Both add to a state that began as zeros. */
void osc_rdma_state_add_wait(osc_rdma_state_t *state, const osc_rdma_wait_t *wait);
void osc_rdma_state_add_locks(osc_rdma_state_t *state);

/* roots.c. Prints what holds the stalled ranks up, unless some rank has told it all already.
 * Returns whether it printed. */
bool osc_rdma_tell_roots(const osc_rdma_state_t *states, int count, osc_rdma_told_t *told);

/* Prints one wait, where no other rank can be asked. */
void osc_rdma_tell_wait(const osc_rdma_state_t *state);

#endif
