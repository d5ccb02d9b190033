/* SPDX-License-Identifier: BSD-3-Clause */
#include "path/message/apply.h"

#include "path/control.h"
#include "path/dynamic.h"
#include "path/memory.h"
#include "path/update.h"

typedef struct {
    osc_rdma_record_t record;
    osc_rdma_run_t run;
    osc_rdma_reduction_t reduction;
    size_t bytes;
    const char *operand;
    const char *after;
} operation_t;

static bool decode_reduction(operation_t *operation)
{
    const osc_rdma_record_t *record = &operation->record;
    if (record->element >= OSC_RDMA_ELEMENTS) {
        return false;
    }
    const osc_rdma_element_t *element = &osc_rdma_elements[record->element];
    operation->reduction = (osc_rdma_reduction_t){element, record->op};
    if (!osc_rdma_element_allows(element, record->op)) {
        return false;
    }
    return operation->bytes == element->size
               ? record->length == element->size
               : OSC_RDMA_OP_COMPARE_SWAP != record->op && OSC_RDMA_PAIR != element->number
                     && 0 == record->length % element->size;
}

/* `next` is past the record's first header. */
static bool decode(operation_t *operation, const char *next, const char *end)
{
    const osc_rdma_record_t *record = &operation->record;
    operation->run
        = (osc_rdma_run_t){.address = record->address, .length = record->length, .count = 1};
    operation->bytes = record->length;
    if (record->strided) {
        osc_rdma_record_stride_t stride;
        if ((size_t) (end - next) < sizeof stride) {
            return false;
        }
        memcpy(&stride, next, sizeof stride);
        next += sizeof stride;
        if (stride.count > INT32_MAX) {
            return false;
        }
        operation->run.count = stride.count;
        operation->run.stride = stride.stride;
        operation->bytes *= stride.count;
    }
    if (0 == operation->bytes || operation->bytes > INT32_MAX
        || (osc_rdma_record_updates(record->kind) && !decode_reduction(operation))) {
        return false;
    }
    const size_t operand
        = osc_rdma_round_up(osc_rdma_record_operand(record->kind, record->op, operation->bytes),
                            OSC_RDMA_RECORD_ALIGNMENT);
    if (operand > (size_t) (end - next)) {
        return false;
    }
    operation->operand = next;
    operation->after = next + operand;
    return true;
}

static bool is_pair(const operation_t *operation)
{
    const osc_rdma_element_t *element = operation->reduction.element;
    return NULL != element && OSC_RDMA_PAIR == element->number;
}

OSC_RDMA_INLINE bool within(osc_rdma_extent_t extent, uint64_t address, size_t length)
{
    return address - extent.base <= extent.size && length <= extent.size - (address - extent.base);
}

/* `known` is the window, or the attached region that was last used. */
static bool is_inside(const osc_rdma_peer_t *peer, osc_rdma_run_t run, osc_rdma_extent_t *known)
{
    int64_t reach;
    if (__builtin_mul_overflow((int64_t) run.count - 1, run.stride, &reach)) {
        return false;
    }
    const uint64_t last = run.address + (uint64_t) reach;
    if (reach < 0 ? last > run.address : last < run.address) {
        return false;
    }
    if (NULL != peer->regions && !within(*known, run.address, run.length)
        && !osc_rdma_regions_lookup(peer->regions, run.address, known, NULL)) {
        return false;
    }
    return (within(*known, run.address, run.length) && within(*known, last, run.length))
           || (NULL != peer->regions && osc_rdma_regions_cover(peer->regions, &run));
}

static int carry_out(osc_rdma_peer_t *peer, operation_t operation, char *reply)
{
    const unsigned kind = operation.record.kind;
    osc_rdma_cursor_t target;
    osc_rdma_cursor_t origin;
    osc_rdma_cursor_t result;
    operation.run.address += peer->data_base;
    if (is_pair(&operation)) {
        osc_rdma_cursor_over_type(&target, operation.run.address, 1,
                                  operation.reduction.element->type);
    } else {
        osc_rdma_cursor_over_run(&target, &operation.run);
    }
    osc_rdma_cursor_over_block(&origin, (uintptr_t) operation.operand, operation.bytes);
    osc_rdma_cursor_over_block(&result, (uintptr_t) reply, operation.bytes);

    if (OSC_RDMA_RECORD_PUT == kind) {
        return peer->data->write(peer, &(osc_rdma_move_t){&target, &origin, operation.bytes, NULL});
    }
    if (OSC_RDMA_RECORD_GET == kind) {
        return peer->data->read(peer, &(osc_rdma_move_t){&target, &result, operation.bytes, NULL});
    }
    const osc_rdma_update_t update
        = {operation.reduction, &target, &origin, osc_rdma_record_fetches(kind) ? &result : NULL,
           operation.bytes};
    return osc_rdma_update_locked(peer, &update);
}

static int check_and_carry_out(osc_rdma_peer_t *peer, operation_t operation, char *reply,
                               osc_rdma_extent_t *known)
{
    osc_rdma_run_t touched = operation.run;
    if (is_pair(&operation)) {
        touched.length = (size_t) operation.reduction.element->type->super.true_ub;
    }
    return is_inside(peer, touched, known) ? carry_out(peer, operation, reply) : OMPI_ERR_RMA_RANGE;
}

static OSC_RDMA_OUT_OF_LINE void copy_regions(osc_rdma_domain_t *domain, uint64_t position,
                                              char *reply)
{
    osc_rdma_region_page_t page;
    osc_rdma_dynamic_copy_log(domain, position, &page);
    memcpy(reply, &page, sizeof page);
}

/* The next record, of any kind. OSC_RDMA_APPLIED means that it is done. */
static OSC_RDMA_OUT_OF_LINE osc_rdma_applied_t apply_one(osc_rdma_apply_t *apply, bool *locked,
                                                         osc_rdma_extent_t *known)
{
    operation_t operation;
    operation.reduction = (osc_rdma_reduction_t){0};
    if ((size_t) (apply->end - apply->next) < sizeof operation.record) {
        return OSC_RDMA_APPLY_CORRUPT;
    }
    memcpy(&operation.record, apply->next, sizeof operation.record);
    const unsigned kind = operation.record.kind;
    if (kind > OSC_RDMA_RECORD_REGIONS) {
        apply->control = operation.record;
        return OSC_RDMA_APPLY_CONTROL;
    }
    if (!decode(&operation, apply->next + sizeof operation.record, apply->end)) {
        return OSC_RDMA_APPLY_CORRUPT;
    }
    /* Before asking for room, or each retry would send an empty reply. */
    if (osc_rdma_record_updates(kind) && !*locked) {
        *locked = osc_rdma_mutex_try(apply->peer, OSC_RDMA_WORD(accumulate_lock));
        if (!*locked) {
            return OSC_RDMA_APPLY_BUSY;
        }
    }
    apply->wanted = osc_rdma_record_fetches(kind) ? operation.bytes : 0;
    if (apply->wanted > (size_t) (apply->reply_end - apply->reply)) {
        return OSC_RDMA_APPLY_NO_ROOM;
    }

    apply->next = operation.after;
    if (OSC_RDMA_RECORD_REGIONS == kind) {
        if (sizeof(osc_rdma_region_page_t) != apply->wanted) {
            return OSC_RDMA_APPLY_CORRUPT;
        }
        copy_regions(apply->peer->domain, operation.record.address, apply->reply);
    } else {
        apply->error = check_and_carry_out(apply->peer, operation, apply->reply, known);
        if (OMPI_SUCCESS != apply->error) {
            return OSC_RDMA_APPLY_REFUSED;
        }
    }
    apply->reply += apply->wanted;
    return OSC_RDMA_APPLIED;
}

OSC_RDMA_INLINE bool is_single_element(const osc_rdma_record_t *record)
{
    const osc_rdma_element_t *element = &osc_rdma_elements[record->element % OSC_RDMA_ELEMENTS];
    return record->element < OSC_RDMA_ELEMENTS && record->length == element->size
           && OSC_RDMA_PAIR != element->number && osc_rdma_element_allows(element, record->op);
}

/* The short cut for bursts: goes on while each record is one block, or one element, of `known`. */
OSC_RDMA_INLINE void apply_blocks(osc_rdma_apply_t *apply, bool may_update, osc_rdma_extent_t known)
{
    const uint64_t base = apply->peer->data_base;
    const char *next = apply->next;
    char *reply = apply->reply;
    osc_rdma_record_t record;
    while ((size_t) (apply->end - next) >= sizeof record) {
        memcpy(&record, next, sizeof record);
        const bool updates = osc_rdma_record_updates(record.kind);
        const size_t wanted = osc_rdma_record_fetches(record.kind) ? record.length : 0;
        const size_t total
            = sizeof record
              + osc_rdma_round_up(osc_rdma_record_operand(record.kind, record.op, record.length),
                                  OSC_RDMA_RECORD_ALIGNMENT);
        if (record.kind >= OSC_RDMA_RECORD_REGIONS || record.strided || 0 == record.length
            || total > (size_t) (apply->end - next) || wanted > (size_t) (apply->reply_end - reply)
            || !within(known, record.address, record.length)
            || (updates && !(may_update && is_single_element(&record)))) {
            break;
        }
        char *target = (char *) (base + record.address);
        if (0 != wanted) {
            osc_rdma_move(reply, target, wanted);
        }
        if (updates) {
            const osc_rdma_reduction_t reduction = {&osc_rdma_elements[record.element], record.op};
            osc_rdma_reduce_packed(reduction, target, next + sizeof record, record.length);
        } else if (OSC_RDMA_RECORD_PUT == record.kind) {
            osc_rdma_move(target, next + sizeof record, record.length);
        }
        next += total;
        reply += wanted;
    }
    apply->next = next;
    apply->reply = reply;
}

static osc_rdma_extent_t first_known(const osc_rdma_peer_t *peer)
{
    return NULL != peer->regions ? osc_rdma_regions_last_found(peer->regions)
                                 : (osc_rdma_extent_t){0, peer->size};
}

const char *osc_rdma_apply_source(const osc_rdma_apply_t *apply)
{
    osc_rdma_record_t record;
    memcpy(&record, apply->next, sizeof record);
    osc_rdma_extent_t known = first_known(apply->peer);
    const osc_rdma_run_t run = {.address = record.address, .length = record.length, .count = 1};
    return OSC_RDMA_RECORD_GET == record.kind && !record.strided
                   && is_inside(apply->peer, run, &known)
               ? (const char *) (apply->peer->data_base + record.address)
               : NULL;
}

osc_rdma_applied_t osc_rdma_apply(osc_rdma_apply_t *apply)
{
    osc_rdma_peer_t *peer = apply->peer;
    osc_rdma_extent_t known = first_known(peer);
    osc_rdma_applied_t outcome = OSC_RDMA_APPLIED;
    bool locked = apply->locked;
    while (OSC_RDMA_APPLIED == outcome && apply->next != apply->end) {
        if (peer->direct_data) {
            apply_blocks(apply, locked && peer->direct_updates, known);
        }
        if (apply->next != apply->end) {
            outcome = apply_one(apply, &locked, &known);
        }
    }
    if (locked && !apply->locked) {
        osc_rdma_mutex_release(peer, OSC_RDMA_WORD(accumulate_lock));
    }
    return outcome;
}
