/* SPDX-License-Identifier: BSD-3-Clause */
/* Shared memory that no job can leave behind, and that never raises a signal.
 *
 * opal_shmem gives neither: its files have a name until they are unlinked, and a full /dev/shm
 * raises SIGBUS. Ours have no name; others open them through /proc. They come from memfd_create(),
 * whose pages come on first touch, from no file system that could be full. In a backing directory
 * that the user has chosen they are reserved instead. So are they where /proc is hidden, as between
 * containers: a file then has a name for as long as the window is being made. */
#ifndef OSC_RDMA_MEMORY_SEGMENT_H
#define OSC_RDMA_MEMORY_SEGMENT_H

#include "compat/base.h"

/* How another process on the node finds a file. */
typedef struct {
    int32_t pid;
    int32_t number; /* the descriptor, or what makes the name unique */
    uint64_t device;
    uint64_t inode;
} osc_rdma_locator_t;

typedef struct {
    bool is_open;
    bool needs_reserving;
    int descriptor;
    char *name; /* to unlink */
    char *base;
    size_t bytes;
} osc_rdma_segment_t;

/* All that return int give 0 or an errno. A new file is empty, and only its owner can open it. */
int osc_rdma_segment_create(osc_rdma_segment_t *segment, bool named, osc_rdma_locator_t *locator);
int osc_rdma_segment_open(osc_rdma_segment_t *segment, bool named,
                          const osc_rdma_locator_t *locator);

/* ENOMEM if that is more than the machine has. The kernel would take any size. */
int osc_rdma_segment_check_size(const osc_rdma_segment_t *segment, size_t bytes);

/* Refuses more than `ulimit -f` allows. New bytes are zero. */
int osc_rdma_segment_resize(const osc_rdma_segment_t *segment, size_t bytes);

/* Makes sure that touching this part will not fail. */
int osc_rdma_segment_reserve(const osc_rdma_segment_t *segment, size_t offset, size_t bytes);

/* `part` starts on a page. */
int osc_rdma_segment_map(osc_rdma_segment_t *segment, osc_rdma_extent_t part, size_t alignment);

/* All of the above, for a nameless segment whose size is known. It stays open. */
int osc_rdma_segment_make(osc_rdma_segment_t *segment, size_t bytes, osc_rdma_locator_t *locator);

/* Maps part of another process's nameless segment, and keeps no descriptor. */
int osc_rdma_segment_join(osc_rdma_segment_t *segment, const osc_rdma_locator_t *locator,
                          osc_rdma_extent_t part);

/* Drops the descriptor and the name, and keeps the mapping. */
void osc_rdma_segment_close(osc_rdma_segment_t *segment);
void osc_rdma_segment_destroy(osc_rdma_segment_t *segment);

/* For messages: where segments come from. */
const char *osc_rdma_segment_home(bool named);

size_t osc_rdma_page_bytes(void);

#endif
