/* SPDX-License-Identifier: BSD-3-Clause */
/* Each process's one shared segment for the copy path: its mailboxes, and the control blocks of
 * its windows. Neighbours map it once, so a further window over user memory maps nothing. */
#ifndef OSC_RDMA_PATH_ARENA_H
#define OSC_RDMA_PATH_ARENA_H

#include "path/control.h"
#include "path/mailbox/slot.h"
#include "path/segment.h"

enum {
    OSC_RDMA_ARENA_BLOCK = 1024,
    OSC_RDMA_ARENA_BLOCKS = 32768, /* address space only, until they are used */
};

typedef struct {
    uint64_t address; /* of the arena in its owner */
    uint64_t probe;   /* what neighbours try their cross-process copies on */
    osc_rdma_inbox_t inbox;
    _Alignas(4096) char batches[OSC_RDMA_BATCHES][OSC_RDMA_BATCH_BUFFER];
    char blocks[OSC_RDMA_ARENA_BLOCKS][OSC_RDMA_ARENA_BLOCK];
} osc_rdma_arena_t;

/* Another process on this node, for as long as we run. */
typedef struct osc_rdma_neighbour {
    struct osc_rdma_neighbour *next;
    osc_rdma_locator_t locator;
    pid_t pid;
    int copy_error;
    osc_rdma_segment_t segment;
    osc_rdma_arena_t *arena;
    struct osc_rdma_mailbox *mailbox;
} osc_rdma_neighbour_t;

/* NULL until a first control block has been asked for. */
extern osc_rdma_arena_t *osc_rdma_arena;

/* These three return 0 or an errno. */
int osc_rdma_arena_take_control(osc_rdma_control_t **control, osc_rdma_locator_t *locator);
int osc_rdma_arena_reserve_batch(unsigned batch);

/* Fails if we cannot map its arena, or the kernel refuses to copy between us. */
int osc_rdma_arena_neighbour(const osc_rdma_locator_t *locator, osc_rdma_neighbour_t **neighbour);

void osc_rdma_arena_return_control(osc_rdma_control_t *control);
void osc_rdma_arena_finalize(void);

#endif
