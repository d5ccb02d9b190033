/* SPDX-License-Identifier: BSD-3-Clause */
#include "observe/check/site.h"

#include <stdio.h>

#include "common/thread_lock.h"
#include "compat/runtime.h"
#include "observe/check/digest.h"
#include "observe/check/frame.h"
#include "observe/check/python.h"
#include "observe/check/stack.h"
#include "opal/class/opal_hash_table.h"

enum { MOST_CALLERS = 4, MOST_ENTRIES = 8192 };

static osc_rdma_thread_lock_t lock;
static opal_hash_table_t sites;  /* by id */
static opal_hash_table_t stacks; /* sites again, by a digest of the stack */
static opal_hash_table_t frames; /* by address */
static osc_rdma_site_t beyond_count
    = {.text_bytes = sizeof(osc_rdma_site_text_t), .text = {"a call", "one of too many sites"}};

static void *find(opal_hash_table_t *table, uint64_t key)
{
    void *value = NULL;
    return OPAL_SUCCESS == opal_hash_table_get_value_uint64(table, key, &value) ? value : NULL;
}

static void free_values(opal_hash_table_t *table)
{
    uint64_t key;
    void *value;
    for (void *node = NULL;
         OPAL_SUCCESS == opal_hash_table_get_next_key_uint64(table, &key, &value, node, &node);) {
        free(value);
    }
    (void) opal_hash_table_remove_all(table);
}

static const osc_rdma_frame_t *frame_at(const void *address)
{
    osc_rdma_frame_t *frame = find(&frames, (uintptr_t) address);
    if (NULL == frame) {
        if (opal_hash_table_get_size(&frames) >= MOST_ENTRIES) {
            free_values(&frames);
        }
        frame = osc_rdma_essential(malloc(sizeof *frame));
        osc_rdma_frame_describe(frame, address);
        (void) opal_hash_table_set_value_uint64(&frames, (uintptr_t) address, frame);
    }
    return frame;
}

static osc_rdma_site_t *enter(uint64_t id, const void *text, size_t bytes)
{
    osc_rdma_site_t *site = find(&sites, id);
    if (NULL == site && NULL != text && opal_hash_table_get_size(&sites) < MOST_ENTRIES) {
        site = osc_rdma_essential(calloc(1, sizeof *site));
        site->id = id;
        site->text_bytes = osc_rdma_min(bytes, sizeof site->text - 1);
        memcpy(&site->text, text, site->text_bytes);
        (void) opal_hash_table_set_value_uint64(&sites, id, site);
    }
    return NULL != site ? site : &beyond_count;
}

static void add_callers(osc_rdma_site_text_t *text, const osc_rdma_stack_t *stack, bool has_python)
{
    for (int i = 0, callers = 0; i < stack->depth && callers < MOST_CALLERS; i++) {
        const osc_rdma_frame_t *frame = frame_at(stack->returns[i]);
        if (has_python && frame->is_mpi4py) {
            return;
        }
        if (!frame->is_mpi) {
            osc_rdma_add_caller(text->callers, sizeof text->callers, "%s", frame->text);
            callers = frame->is_main ? MOST_CALLERS : callers + 1;
        }
    }
}

static OSC_RDMA_OUT_OF_LINE osc_rdma_site_t *make(const char *call, const osc_rdma_stack_t *stack,
                                                  const char *python)
{
    osc_rdma_site_text_t text = {0};
    (void) snprintf(text.call, sizeof text.call, "%s", call);
    add_callers(&text, stack, '\0' != python[0]);
    if ('\0' != python[0]) {
        osc_rdma_add_caller(text.callers, sizeof text.callers, "%s", python);
    }
    const size_t bytes = sizeof text.call + strlen(text.callers);
    return enter(osc_rdma_digest_of(&text, bytes), &text, bytes);
}

osc_rdma_site_t *osc_rdma_site_here(const char *call)
{
    osc_rdma_stack_t stack;
    char python[240];
    osc_rdma_digest_t digest = {.hash = (uintptr_t) call};
    osc_rdma_stack_here(&stack);
    python[0] = '\0';
    osc_rdma_python_add_callers(python, sizeof python);
    osc_rdma_digest_add(&digest, stack.returns, (size_t) stack.depth * sizeof stack.returns[0]);
    osc_rdma_digest_add(&digest, python, strlen(python));
    const uint64_t key = osc_rdma_digest_end(&digest);

    osc_rdma_thread_lock(&lock);
    osc_rdma_site_t *site = find(&stacks, key);
    if (NULL == site) {
        if (opal_hash_table_get_size(&stacks) >= MOST_ENTRIES) {
            (void) opal_hash_table_remove_all(&stacks);
        }
        site = make(call, &stack, python);
        (void) opal_hash_table_set_value_uint64(&stacks, key, site);
    }
    osc_rdma_thread_unlock(&lock);
    return site;
}

osc_rdma_site_t *osc_rdma_site_from(uint64_t id, const void *text, size_t bytes)
{
    osc_rdma_thread_lock(&lock);
    osc_rdma_site_t *site = enter(id, text, bytes);
    osc_rdma_thread_unlock(&lock);
    return site;
}

static opal_hash_table_t *const tables[] = {&sites, &stacks, &frames};

void osc_rdma_sites_init(void)
{
    for (size_t i = 0; i < OSC_RDMA_LENGTH(tables); i++) {
        OBJ_CONSTRUCT(tables[i], opal_hash_table_t);
        (void) opal_hash_table_init(tables[i], 64);
    }
    osc_rdma_python_init();
}

void osc_rdma_sites_finalize(void)
{
    free_values(&sites);
    free_values(&frames);
    for (size_t i = 0; i < OSC_RDMA_LENGTH(tables); i++) {
        OBJ_DESTRUCT(tables[i]);
    }
}
