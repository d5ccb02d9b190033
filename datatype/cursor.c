/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/cursor.h"

#include "opal/datatype/opal_datatype_internal.h"

bool osc_rdma_buffer_bounds(const osc_rdma_buffer_t *buffer, size_t bytes, int64_t *low,
                            int64_t *high)
{
    if (NULL == buffer->type) {
        *low = 0;
        *high = (int64_t) bytes;
        return bytes <= INT64_MAX;
    }
    const opal_datatype_t *layout = &buffer->type->super;
    int64_t last_instance;
    return !__builtin_mul_overflow(buffer->count - 1, layout->ub - layout->lb, &last_instance)
           && !__builtin_add_overflow(layout->true_lb, last_instance < 0 ? last_instance : 0, low)
           && !__builtin_add_overflow(layout->true_ub, last_instance > 0 ? last_instance : 0, high);
}

static bool enter_element(osc_rdma_cursor_t *cursor, const ddt_elem_desc_t *element)
{
    if (!(element->common.flags & OPAL_DATATYPE_FLAG_DATA) || 0 == element->count) {
        return false;
    }
    cursor->address = cursor->base + (uint64_t) element->disp;
    cursor->length = element->blocklen * opal_datatype_basicDatatypes[element->common.type]->size;
    cursor->blocks = element->count - 1;
    cursor->stride = element->extent;
    if (cursor->stride == (ptrdiff_t) cursor->length) {
        cursor->length *= element->count;
        cursor->blocks = 0;
    }
    cursor->left = cursor->length;
    return 0 != cursor->length;
}

static void begin_loop(osc_rdma_cursor_t *cursor, const ddt_loop_desc_t *loop)
{
    if (loop->loops > 1) {
        cursor->turns[cursor->depth++] = loop->loops;
    } else if (0 == loop->loops) {
        cursor->next_entry += loop->items;
    }
}

static void end_loop(osc_rdma_cursor_t *cursor, const dt_elem_desc_t *end)
{
    const ddt_loop_desc_t *loop = &(end - end->end_loop.items)->loop;
    if (loop->loops <= 1) {
        return;
    }
    if (0 != --cursor->turns[cursor->depth - 1]) {
        cursor->base += (uint64_t) loop->extent;
        cursor->next_entry -= end->end_loop.items;
    } else {
        cursor->base -= (uint64_t) loop->extent * (loop->loops - 1);
        cursor->depth--;
    }
}

void osc_rdma_cursor_next_run(osc_rdma_cursor_t *cursor)
{
    const dt_type_desc_t *description = osc_rdma_description_of(cursor->type);
    for (;;) {
        if (cursor->next_entry == description->used) {
            if (0 == cursor->instances) {
                cursor->left = cursor->blocks = 0;
                return;
            }
            cursor->instances--;
            cursor->next_entry = 0;
            cursor->base += (uint64_t) (cursor->type->super.ub - cursor->type->super.lb);
        }
        const dt_elem_desc_t *entry = &description->desc[cursor->next_entry++];
        if (OPAL_DATATYPE_LOOP == entry->elem.common.type) {
            begin_loop(cursor, &entry->loop);
        } else if (OPAL_DATATYPE_END_LOOP == entry->elem.common.type) {
            end_loop(cursor, entry);
        } else if (enter_element(cursor, &entry->elem)) {
            return;
        }
    }
}

void osc_rdma_cursor_over_type(osc_rdma_cursor_t *cursor, uint64_t address, size_t count,
                               ompi_datatype_t *type)
{
    const opal_datatype_t *layout = &type->super;
    if (layout->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) {
        const osc_rdma_run_t instances = {.address = address + (uint64_t) layout->true_lb,
                                          .length = layout->size,
                                          .count = count,
                                          .stride = layout->ub - layout->lb};
        osc_rdma_cursor_over_run(cursor, &instances);
        return;
    }
    cursor->type = type;
    cursor->instances = count - 1;
    cursor->next_entry = 0;
    cursor->base = address;
    cursor->depth = 0;
    osc_rdma_cursor_next_run(cursor);
}

void osc_rdma_cursor_skip(osc_rdma_cursor_t *cursor, size_t bytes)
{
    while (0 != bytes) {
        const osc_rdma_run_t run = osc_rdma_cursor_take(cursor, bytes);
        bytes -= run.length * run.count;
    }
}
