/* SPDX-License-Identifier: BSD-3-Clause */
#include "memory/mapping.h"

#include <errno.h>

#include "common/thread_lock.h"
#include "opal/class/opal_hash_table.h"

static osc_rdma_thread_lock_t lock;
static opal_hash_table_t mappings; /* by locator */

void osc_rdma_mappings_init(void)
{
    OBJ_CONSTRUCT(&mappings, opal_hash_table_t);
    (void) opal_hash_table_init(&mappings, 32);
}

static void destroy(osc_rdma_mapping_t *mapping)
{
    if (NULL != mapping->detach) {
        mapping->detach(mapping);
    }
    osc_rdma_segment_destroy(&mapping->segment);
    free(mapping);
}

static int add(const osc_rdma_locator_t *locator, size_t bytes, osc_rdma_mapping_t **added)
{
    osc_rdma_mapping_t *mapping = calloc(1, sizeof *mapping);
    if (NULL == mapping) {
        return ENOMEM;
    }
    mapping->locator = *locator;
    int error = osc_rdma_segment_join(&mapping->segment, locator, (osc_rdma_extent_t){0, bytes});
    if (0 == error
        && OPAL_SUCCESS
               != opal_hash_table_set_value_ptr(&mappings, locator, sizeof *locator, mapping)) {
        error = ENOMEM;
    }
    if (0 != error) {
        destroy(mapping);
        return error;
    }
    *added = mapping;
    return 0;
}

int osc_rdma_mapping_get(const osc_rdma_locator_t *locator, size_t bytes, bool lasts,
                         osc_rdma_mapping_t **mapping)
{
    osc_rdma_mapping_t *found = NULL;
    int error = 0;
    osc_rdma_thread_lock(&lock);
    if (OPAL_SUCCESS
        != opal_hash_table_get_value_ptr(&mappings, locator, sizeof *locator, (void **) &found)) {
        error = add(locator, bytes, &found);
    }
    if (0 == error) {
        found->users++;
        found->lasts = lasts;
    }
    osc_rdma_thread_unlock(&lock);
    *mapping = found;
    return error;
}

void osc_rdma_mapping_put(osc_rdma_mapping_t *mapping)
{
    if (NULL == mapping) {
        return;
    }
    osc_rdma_thread_lock(&lock);
    const bool goes = 0 == --mapping->users && !mapping->lasts;
    if (goes) {
        (void) opal_hash_table_remove_value_ptr(&mappings, &mapping->locator,
                                                sizeof mapping->locator);
    }
    osc_rdma_thread_unlock(&lock);
    if (goes) {
        destroy(mapping);
    }
}

void osc_rdma_mappings_finalize(void)
{
    void *key;
    void *mapping;
    void *node = NULL;
    size_t key_bytes;
    while (
        OPAL_SUCCESS
        == opal_hash_table_get_next_key_ptr(&mappings, &key, &key_bytes, &mapping, node, &node)) {
        destroy(mapping);
    }
    OBJ_DESTRUCT(&mappings);
}
