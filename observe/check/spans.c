/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/spans.h"

#include "common/mix.h"

static bool precedes(const osc_rdma_span_t *one, const osc_rdma_span_t *other)
{
    return one->low != other->low ? one->low < other->low : (uintptr_t) one < (uintptr_t) other;
}

static bool outranks(const osc_rdma_span_t *one, const osc_rdma_span_t *other)
{
    return osc_rdma_mix((uintptr_t) one) > osc_rdma_mix((uintptr_t) other);
}

static uint64_t reach_of(const osc_rdma_span_t *tree)
{
    return NULL != tree ? tree->reach : 0;
}

static osc_rdma_span_t *measured(osc_rdma_span_t *tree)
{
    tree->reach
        = osc_rdma_max(tree->high, osc_rdma_max(reach_of(tree->left), reach_of(tree->right)));
    return tree;
}

static void split(osc_rdma_span_t *tree, const osc_rdma_span_t *at, osc_rdma_span_t **before,
                  osc_rdma_span_t **after)
{
    if (NULL == tree) {
        *before = *after = NULL;
    } else if (precedes(tree, at)) {
        split(tree->right, at, &tree->right, after);
        *before = measured(tree);
    } else {
        split(tree->left, at, before, &tree->left);
        *after = measured(tree);
    }
}

static osc_rdma_span_t *join(osc_rdma_span_t *before, osc_rdma_span_t *after)
{
    if (NULL == before || NULL == after) {
        return NULL != before ? before : after;
    }
    if (outranks(before, after)) {
        before->right = join(before->right, after);
        return measured(before);
    }
    after->left = join(before, after->left);
    return measured(after);
}

void osc_rdma_spans_insert(osc_rdma_span_t **root, osc_rdma_span_t *span)
{
    while (NULL != *root && outranks(*root, span)) {
        (*root)->reach = osc_rdma_max((*root)->reach, span->high);
        root = precedes(span, *root) ? &(*root)->left : &(*root)->right;
    }
    split(*root, span, &span->left, &span->right);
    *root = measured(span);
}

void osc_rdma_spans_remove(osc_rdma_span_t **root, const osc_rdma_span_t *span)
{
    osc_rdma_span_t *tree = *root;
    assert(NULL != tree);
    if (tree == span) {
        *root = join(tree->left, tree->right);
    } else {
        osc_rdma_spans_remove(precedes(span, tree) ? &tree->left : &tree->right, span);
        (void) measured(tree);
    }
}

size_t osc_rdma_spans_find(osc_rdma_span_t *root, const osc_rdma_span_t *span,
                           osc_rdma_span_t **found, size_t most)
{
    size_t count = 0;
    for (; NULL != root && root->reach > span->low && count < most; root = root->right) {
        count += osc_rdma_spans_find(root->left, span, found + count, most - count);
        if (root->low >= span->high) {
            break;
        }
        if (root->high > span->low && count < most) {
            found[count++] = root;
        }
    }
    return count;
}
