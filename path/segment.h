/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared memory that no job can leave behind, and that never raises SIGBUS.
 *
 * opal_shmem gives neither: its files have a name until they are unlinked, and no space until they
 * are touched. Ours have no name; others open them through /proc. Where that is hidden, as between
 * containers, a file has a name for as long as the window is being made. */
#ifndef OSC_RDMA_PATH_SEGMENT_H
#define OSC_RDMA_PATH_SEGMENT_H

#include "compat/host.h"

/* How another process on the node finds a file. */
typedef struct {
    int32_t pid;
    int32_t number; /* the descriptor, or what makes the name unique */
    uint64_t device;
    uint64_t inode;
} osc_rdma_locator_t;

typedef struct {
    bool is_open;
    int descriptor;
    char *name; /* to unlink */
    char *base;
    size_t bytes;
} osc_rdma_segment_t;

/* These four return 0 or an errno. A new file is empty, and readable by its owner alone. */
int osc_rdma_segment_create(osc_rdma_segment_t *segment, bool named, osc_rdma_locator_t *locator);
int osc_rdma_segment_open(osc_rdma_segment_t *segment, bool named,
                          const osc_rdma_locator_t *locator);
int osc_rdma_segment_map(osc_rdma_segment_t *segment, size_t bytes, size_t alignment);

/* Gives part of the file its memory, zeroed and near the caller. */
int osc_rdma_segment_reserve(const osc_rdma_segment_t *segment, size_t offset, size_t bytes);

/* Drops the descriptor and the name, and keeps the mapping. */
void osc_rdma_segment_close(osc_rdma_segment_t *segment);
void osc_rdma_segment_destroy(osc_rdma_segment_t *segment);

size_t osc_rdma_page_bytes(void);

#endif
