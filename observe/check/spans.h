/* SPDX-License-Identifier: BSD-3-Clause */
/* A set of byte ranges that may overlap: a treap whose nodes know how far their subtrees reach.
 * Unlike opal_interval_tree_t it allocates nothing, and an empty one is a null pointer. */
#ifndef OSC_RDMA_OBSERVE_CHECK_SPANS_H
#define OSC_RDMA_OBSERVE_CHECK_SPANS_H

#include "compat/base.h"

typedef struct osc_rdma_span {
    uint64_t low, high; /* one past its last byte */
    struct osc_rdma_record *record;
    uint64_t reach;
    struct osc_rdma_span *left, *right;
} osc_rdma_span_t;

void osc_rdma_spans_insert(osc_rdma_span_t **root, osc_rdma_span_t *span);
void osc_rdma_spans_remove(osc_rdma_span_t **root, const osc_rdma_span_t *span);

/* Lists up to `most` of those that overlap `span`, and returns how many. */
size_t osc_rdma_spans_find(osc_rdma_span_t *root, const osc_rdma_span_t *span,
                           osc_rdma_span_t **found, size_t most);

#endif
