/* SPDX-License-Identifier: BSD-3-Clause */
#include "common/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/settings.h"
#include "common/thread_lock.h"
#include "opal/class/opal_pointer_array.h"

osc_rdma_settings_t osc_rdma_settings;

static opal_pointer_array_t contexts;
static osc_rdma_thread_lock_t lock; /* keeps a context from going while its id is read */

void osc_rdma_contexts_init(void)
{
    OBJ_CONSTRUCT(&contexts, opal_pointer_array_t);
    (void) opal_pointer_array_init(&contexts, 64, INT_MAX, 64);
}

void osc_rdma_contexts_finalize(void)
{
    OBJ_DESTRUCT(&contexts);
}

bool osc_rdma_context_register(osc_rdma_context_t *context)
{
    static uint64_t made;
    osc_rdma_thread_lock(&lock);
    const int index = opal_pointer_array_add(&contexts, context);
    context->id = ++made << 32 | (uint32_t) index;
    osc_rdma_thread_unlock(&lock);
    return index >= 0;
}

void osc_rdma_context_unregister(osc_rdma_context_t *context)
{
    osc_rdma_thread_lock(&lock);
    if (context == osc_rdma_context_at((uint32_t) context->id)) {
        (void) opal_pointer_array_set_item(&contexts, (int) (uint32_t) context->id, NULL);
    }
    osc_rdma_thread_unlock(&lock);
}

osc_rdma_context_t *osc_rdma_context_at(uint32_t index)
{
    return index <= INT_MAX ? opal_pointer_array_get_item(&contexts, (int) index) : NULL;
}

osc_rdma_context_t *osc_rdma_context_find(uint64_t id)
{
    osc_rdma_thread_lock(&lock);
    osc_rdma_context_t *context = osc_rdma_context_at((uint32_t) id);
    context = NULL != context && id == context->id ? context : NULL;
    osc_rdma_thread_unlock(&lock);
    return context;
}

osc_rdma_context_t *osc_rdma_world_context_after(const osc_rdma_context_t *context)
{
    osc_rdma_context_t *next = NULL;
    osc_rdma_thread_lock(&lock);
    for (int index = NULL != context ? (int) (uint32_t) context->id + 1 : 0;
         NULL == next && index < opal_pointer_array_get_size(&contexts); index++) {
        next = opal_pointer_array_get_item(&contexts, index);
        next = NULL != next && next->ends_with_world ? next : NULL;
    }
    osc_rdma_thread_unlock(&lock);
    return next;
}

bool osc_rdma_context_exists(const osc_rdma_context_t *context)
{
    for (int index = 0; index < opal_pointer_array_get_size(&contexts); index++) {
        if (context == opal_pointer_array_get_item(&contexts, index)) {
            return true;
        }
    }
    return false;
}

void osc_rdma_context_flush(osc_rdma_context_t *context, osc_rdma_scope_t scope)
{
    for (osc_rdma_iface_t **iface = context->ifaces; NULL != *iface; iface++) {
        if (NULL != (*iface)->transport->start_flush) {
            (*iface)->transport->start_flush(*iface, scope);
        }
    }
    for (osc_rdma_iface_t **iface = context->ifaces; NULL != *iface; iface++) {
        if (NULL != (*iface)->transport->flush) {
            (*iface)->transport->flush(*iface, scope);
        }
    }
}

static int compare_rank(const void *rank, const void *local)
{
    return *(const int *) rank - ((const osc_rdma_local_peer_t *) local)->rank;
}

const osc_rdma_local_peer_t *osc_rdma_local_peer(const osc_rdma_context_t *context, int rank)
{
    return bsearch(&rank, context->locals, (size_t) context->local_count,
                   sizeof(osc_rdma_local_peer_t), compare_rank);
}

bool osc_rdma_because(osc_rdma_reason_t *reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(reason->text, sizeof reason->text, format, arguments);
    va_end(arguments);
    return false;
}
