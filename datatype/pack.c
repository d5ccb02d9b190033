/* SPDX-License-Identifier: BSD-3-Clause */
#include "datatype/pack.h"

#include <unistd.h>

/* From this length a block is worth a call of its own. */
enum { LONG_BLOCK = 256 };

static size_t second_level_cache(void)
{
    static size_t known;
    size_t bytes = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (0 == bytes) {
        const long reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
        bytes = reported > 0 ? (size_t) reported : SIZE_MAX;
        __atomic_store_n(&known, bytes, __ATOMIC_RELAXED);
    }
    return bytes;
}

/* For copies that fit in the second-level cache glibc uses `rep movsb`, which AMD's processors run
 * twenty times slower when the destination is a few bytes past the source, modulo a page. That is
 * just how a page-aligned window and a large block from malloc lie. Shorter copies use vector
 * loops. */
void osc_rdma_move_long(void *to, const void *from, size_t bytes)
{
    enum { PAGE = 4096, NEAR = 32 };
    const uintptr_t ahead = (uintptr_t) to - (uintptr_t) from;
    if (0 == ahead % PAGE || ahead % PAGE >= NEAR || ahead < bytes
        || bytes >= second_level_cache()) {
        memmove(to, from, bytes);
        return;
    }
    for (size_t done = 0; done < bytes; done += OSC_RDMA_LONG_MOVE) {
        memmove((char *) to + done, (const char *) from + done,
                osc_rdma_min(bytes - done, OSC_RDMA_LONG_MOVE));
    }
}

OSC_RDMA_INLINE void copy_blocks_of(size_t length, char *to, ptrdiff_t to_stride, const char *from,
                                    ptrdiff_t from_stride, size_t count)
{
    /* Four at a time, or the loop's speed depends on where in a line of code it happens to lie. */
    for (; count >= 4; count -= 4, to += 4 * to_stride, from += 4 * from_stride) {
        memcpy(to, from, length);
        memcpy(to + to_stride, from + from_stride, length);
        memcpy(to + 2 * to_stride, from + 2 * from_stride, length);
        memcpy(to + 3 * to_stride, from + 3 * from_stride, length);
    }
    for (; 0 != count; count--, to += to_stride, from += from_stride) {
        memcpy(to, from, length);
    }
}

/* A constant length turns each memcpy into a load and a store. */
OSC_RDMA_INLINE void copy_blocks(size_t length, char *to, ptrdiff_t to_stride, const char *from,
                                 ptrdiff_t from_stride, size_t count)
{
    if (1 == count) {
        osc_rdma_move(to, from, length);
        return;
    }
    switch (length) {
    case 1:
        copy_blocks_of(1, to, to_stride, from, from_stride, count);
        break;
    case 2:
        copy_blocks_of(2, to, to_stride, from, from_stride, count);
        break;
    case 4:
        copy_blocks_of(4, to, to_stride, from, from_stride, count);
        break;
    case 8:
        copy_blocks_of(8, to, to_stride, from, from_stride, count);
        break;
    case 16:
        copy_blocks_of(16, to, to_stride, from, from_stride, count);
        break;
    case 32:
        copy_blocks_of(32, to, to_stride, from, from_stride, count);
        break;
    default:
        for (size_t i = 0; i < count; i++) {
            osc_rdma_move(to + (ptrdiff_t) i * to_stride, from + (ptrdiff_t) i * from_stride,
                          length);
        }
    }
}

void osc_rdma_gather_run(void *packed, const osc_rdma_run_t *from)
{
    copy_blocks(from->length, packed, (ptrdiff_t) from->length, (const char *) from->address,
                from->stride, from->count);
}

void osc_rdma_scatter_run(const osc_rdma_run_t *to, const void *packed)
{
    copy_blocks(to->length, (char *) to->address, to->stride, packed, (ptrdiff_t) to->length,
                to->count);
}

/* Returns the bytes that it has copied. */
static OSC_RDMA_OUT_OF_LINE size_t copy_list(char *packed, osc_rdma_cursor_t *cursor, size_t bytes,
                                             bool gathers)
{
    int32_t offsets[OSC_RDMA_LIST_ON_STACK];
    const osc_rdma_list_t list = osc_rdma_cursor_take_list(
        cursor, offsets, osc_rdma_min(bytes / cursor->length, OSC_RDMA_LENGTH(offsets)));
    gathers ? osc_rdma_gather_list(packed, &list) : osc_rdma_scatter_list(&list, packed);
    return list.count * list.length;
}

OSC_RDMA_INLINE void copy_packed(char *packed, osc_rdma_cursor_t *cursor, size_t bytes,
                                 bool gathers)
{
    for (size_t done = 0; done < bytes;) {
        if (osc_rdma_cursor_is_scattered(cursor, bytes - done)) {
            done += copy_list(packed + done, cursor, bytes - done, gathers);
            continue;
        }
        const osc_rdma_run_t run = osc_rdma_cursor_take(cursor, bytes - done);
        gathers ? osc_rdma_gather_run(packed + done, &run)
                : osc_rdma_scatter_run(&run, packed + done);
        done += run.length * run.count;
    }
}

void osc_rdma_pack(void *packed, osc_rdma_cursor_t *from, size_t bytes)
{
    copy_packed(packed, from, bytes, true);
}

void osc_rdma_unpack(osc_rdma_cursor_t *to, const void *packed, size_t bytes)
{
    copy_packed((char *) packed, to, bytes, false);
}

const char *osc_rdma_next_piece(osc_rdma_cursor_t *from, size_t *bytes, size_t unit,
                                osc_rdma_scratch_t *scratch)
{
    const char *in_place = (const char *) from->address;
    if (from->left >= *bytes) {
        osc_rdma_cursor_advance(from, *bytes);
        return in_place;
    }
    if (from->left >= LONG_BLOCK) {
        *bytes = from->left - from->left % unit;
        osc_rdma_cursor_advance(from, *bytes);
        return in_place;
    }
    *bytes = osc_rdma_min(*bytes, sizeof scratch->bytes - sizeof scratch->bytes % unit);
    osc_rdma_pack(scratch->bytes, from, *bytes);
    return scratch->bytes;
}

static bool runs_match(const osc_rdma_cursor_t *a, const osc_rdma_cursor_t *b)
{
    return !osc_rdma_cursor_is_scattered(a, SIZE_MAX) && a->left == a->length
           && b->left == b->length && a->length == b->length;
}

void osc_rdma_copy(osc_rdma_cursor_t *to, osc_rdma_cursor_t *from, size_t bytes)
{
    osc_rdma_scratch_t scratch;
    while (0 != bytes) {
        size_t piece = bytes;
        if (to->left > from->left && to->left >= osc_rdma_min(bytes, LONG_BLOCK)) {
            piece = osc_rdma_min(to->left, bytes);
            osc_rdma_pack((void *) to->address, from, piece);
            osc_rdma_cursor_advance(to, piece);
        } else if (runs_match(to, from)) {
            piece = osc_rdma_min(bytes, (osc_rdma_min(to->blocks, from->blocks) + 1) * to->length);
            const osc_rdma_run_t target = osc_rdma_cursor_take(to, piece);
            const osc_rdma_run_t source = osc_rdma_cursor_take(from, piece);
            copy_blocks(target.length, (char *) target.address, target.stride,
                        (const char *) source.address, source.stride, target.count);
            piece = target.length * target.count;
        } else {
            const char *packed = osc_rdma_next_piece(from, &piece, 1, &scratch);
            osc_rdma_unpack(to, packed, piece);
        }
        bytes -= piece;
    }
}
