/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/list.h"

#include "opal/datatype/opal_datatype_internal.h"

static bool is_offset(int64_t distance)
{
    return distance == (int32_t) distance;
}

/* Open MPI describes an index list by one entry for each few blocks. This reads those that follow
 * the cursor's last run, for as long as they are alike. `shift` makes an offset of a displacement.
 */
static size_t list_entries(osc_rdma_cursor_t *cursor, int64_t shift, osc_rdma_offset_t *offsets,
                           size_t most)
{
    enum { FEW = 4 };
    const dt_type_desc_t *description = osc_rdma_description_of(cursor->type);
    const dt_elem_desc_t *entry = &description->desc[cursor->next_entry];
    const dt_elem_desc_t *end = &description->desc[description->used];
    const ddt_elem_desc_t last = entry[-1].elem;
    size_t count = 0;
    if (last.blocklen * opal_datatype_basicDatatypes[last.common.type]->size != cursor->length) {
        return 0;
    }
    for (; entry != end && count + FEW <= most; entry++) {
        const ddt_elem_desc_t *element = &entry->elem;
        const int64_t first = shift + element->disp;
        const int64_t stride = element->extent;
        if (element->common.type != last.common.type || element->blocklen != last.blocklen
            || 0 == (element->common.flags & OPAL_DATATYPE_FLAG_DATA) || element->count - 1 >= FEW
            || !is_offset(first) || !is_offset(stride) || !is_offset(first + (FEW - 1) * stride)) {
            break;
        }
        /* Writing too many costs less than a branch on how many. */
#pragma GCC unroll 4
        for (int64_t i = 0; i < FEW; i++) {
            offsets[count + (size_t) i] = (int32_t) (first + i * stride);
        }
        count += element->count;
    }
    cursor->next_entry = (size_t) (entry - description->desc);
    return count;
}

osc_rdma_list_t osc_rdma_cursor_take_list(osc_rdma_cursor_t *cursor, osc_rdma_offset_t *offsets,
                                          size_t most)
{
    osc_rdma_list_t list = {cursor->address, cursor->length, 0, offsets};
    /* Neighbouring indices have become one longer block, which is cut up again. */
    while (list.count < most && cursor->left >= list.length
           && cursor->left <= OSC_RDMA_SHORTEST_RUN * list.length
           && cursor->blocks < OSC_RDMA_SHORTEST_RUN
           && is_offset((int64_t) (cursor->address - list.address))) {
        offsets[list.count++] = (int32_t) (cursor->address - list.address);
        if (0 == cursor->blocks && cursor->left == list.length && cursor->length == list.length) {
            list.count += list_entries(cursor, (int64_t) (cursor->base - list.address),
                                       offsets + list.count, most - list.count);
        }
        osc_rdma_cursor_advance(cursor, list.length);
    }
    assert(0 != list.count);
    return list;
}

osc_rdma_extent_t osc_rdma_list_bounds(const osc_rdma_list_t *list)
{
    int32_t low = list->offsets[0];
    int32_t high = low;
    for (size_t i = 1; i < list->count; i++) {
        low = list->offsets[i] < low ? list->offsets[i] : low;
        high = list->offsets[i] > high ? list->offsets[i] : high;
    }
    return (osc_rdma_extent_t){list->address + (uint64_t) low,
                               (uint64_t) high - (uint64_t) low + list->length};
}

OSC_RDMA_INLINE void copy_blocks_of(size_t length, osc_rdma_list_t list, char *packed, bool gathers)
{
    for (size_t i = 0; i < list.count; i++, packed += length) {
        char *block = osc_rdma_listed_block(&list, i);
        memmove(gathers ? packed : block, gathers ? block : packed, length);
    }
}

/* A constant length turns each copy into a load and a store. */
OSC_RDMA_INLINE void copy_blocks(const osc_rdma_list_t *list, char *packed, bool gathers)
{
    switch (list->length) {
    case 4:
        copy_blocks_of(4, *list, packed, gathers);
        break;
    case 8:
        copy_blocks_of(8, *list, packed, gathers);
        break;
    case 16:
        copy_blocks_of(16, *list, packed, gathers);
        break;
    default:
        copy_blocks_of(list->length, *list, packed, gathers);
    }
}

void osc_rdma_gather_list(void *packed, const osc_rdma_list_t *from)
{
    copy_blocks(from, packed, true);
}

void osc_rdma_scatter_list(const osc_rdma_list_t *to, const void *packed)
{
    copy_blocks(to, (char *) packed, false);
}
