/* SPDX-License-Identifier: BSD-3-Clause */
#include "protocol/apply.h"

#include "protocol/control.h"
#include "protocol/mapped.h"
#include "protocol/regions.h"

_Static_assert((int) OSC_RDMA_RECORD_BLOCKS <= OSC_RDMA_MOST_PIECES
                   && (int) OSC_RDMA_RECORD_BYTES <= OSC_RDMA_ROUND_BYTES,
               "a record fits in one round");

typedef struct {
    osc_rdma_record_t record;
    osc_rdma_run_t run;
    const osc_rdma_offset_t *offsets; /* of its blocks, if it is a list */
    osc_rdma_reduction_t reduction;
    size_t bytes;
    const char *operand;
    const char *after;
} operation_t;

/* What lasts for one call. */
typedef struct {
    osc_rdma_apply_t *apply;
    bool locked;
    osc_rdma_extent_t known; /* the window, or the attached region that was last used */
    osc_rdma_round_t *round; /* if there is a copier */
    const char *round_start;
    char *round_reply;
} pass_t;

static bool decode_reduction(operation_t *operation)
{
    const osc_rdma_record_t *record = &operation->record;
    if (record->element >= OSC_RDMA_ELEMENTS) {
        return false;
    }
    const osc_rdma_element_t *element = &osc_rdma_elements[record->element];
    const bool compares = OSC_RDMA_OP_COMPARE_SWAP == record->op;
    operation->reduction = (osc_rdma_reduction_t){element, record->op};
    if (compares ? !osc_rdma_element_compares_bitwise(element)
                 : !osc_rdma_element_allows(element, record->op)) {
        return false;
    }
    return operation->bytes == element->size ? record->length == element->size
                                             : !compares && !osc_rdma_element_is_padded(element)
                                                   && 0 == record->length % element->size;
}

/* `next` is past the record's first header. */
static bool decode(operation_t *operation, const char *next, const char *end)
{
    const osc_rdma_record_t *record = &operation->record;
    osc_rdma_record_run_t run = {.count = 1};
    if (OSC_RDMA_ONE_BLOCK != record->shape) {
        if (record->shape > OSC_RDMA_LISTED || (size_t) (end - next) < sizeof run) {
            return false;
        }
        memcpy(&run, next, sizeof run);
        next += sizeof run;
    }
    operation->run = (osc_rdma_run_t){record->address, record->length, run.count, run.stride};
    operation->bytes = record->length * run.count;
    operation->reduction = osc_rdma_as_reduction(osc_rdma_record_fetches(record->kind));
    if (run.count > OSC_RDMA_RECORD_BLOCKS || 0 == operation->bytes
        || operation->bytes > OSC_RDMA_RECORD_BYTES
        || (osc_rdma_record_accumulates(record->kind) && !decode_reduction(operation))) {
        return false;
    }
    const size_t operand = osc_rdma_record_padded(
        osc_rdma_record_operand(record->kind, record->op, operation->bytes));
    const size_t offsets = OSC_RDMA_LISTED == record->shape
                               ? osc_rdma_record_padded(run.count * sizeof(int32_t))
                               : 0;
    operation->offsets = 0 != offsets ? (const osc_rdma_offset_t *) next : NULL;
    if (offsets + operand > (size_t) (end - next)) {
        return false;
    }
    operation->operand = next + offsets;
    operation->after = operation->operand + operand;
    return 0 == offsets
           || (OSC_RDMA_PAIR != operation->reduction.element->number
               && OSC_RDMA_RECORD_REGION != record->kind);
}

/* Invariant 5. A batch that we have taken back is our own, and was checked as it was made. */
static bool is_inside(const osc_rdma_peer_t *peer, osc_rdma_run_t run, osc_rdma_extent_t *known)
{
    int64_t reach;
    if (peer != peer->context->self) {
        return true;
    }
    if (__builtin_mul_overflow((int64_t) run.count - 1, run.stride, &reach)) {
        return false;
    }
    const uint64_t last = run.address + (uint64_t) reach;
    if (reach < 0 ? last > run.address : last < run.address) {
        return false;
    }
    if (NULL != peer->regions && !osc_rdma_extent_holds(*known, run.address, run.length)
        && !osc_rdma_regions_lookup(peer->regions, run.address, known, NULL)) {
        return false;
    }
    return (osc_rdma_extent_holds(*known, run.address, run.length)
            && osc_rdma_extent_holds(*known, last, run.length))
           || (NULL != peer->regions && osc_rdma_regions_cover(peer->regions, &run));
}

static osc_rdma_list_t list_of(const operation_t *operation, uint64_t base)
{
    return (osc_rdma_list_t){base + operation->run.address, operation->run.length,
                             operation->run.count, operation->offsets};
}

static osc_rdma_run_t listed_block(const operation_t *operation, size_t index)
{
    return (osc_rdma_run_t){operation->run.address + (uint64_t) operation->offsets[index],
                            operation->run.length, 1, 0};
}

static bool is_all_inside(pass_t *pass, const operation_t *operation)
{
    const osc_rdma_peer_t *peer = pass->apply->peer;
    if (NULL == operation->offsets) {
        osc_rdma_run_t touched = operation->run;
        assert(NULL != operation->reduction.element);
        touched.length += operation->reduction.element->gap;
        return is_inside(peer, touched, &pass->known);
    }
    const osc_rdma_list_t list = list_of(operation, 0);
    const osc_rdma_extent_t bounds = osc_rdma_list_bounds(&list);
    size_t inside = osc_rdma_extent_holds(pass->known, bounds.base, bounds.size) ? list.count : 0;
    while (inside < list.count && is_inside(peer, listed_block(operation, inside), &pass->known)) {
        inside++;
    }
    return inside == list.count;
}

static void begin_walk(osc_rdma_walk_t *walk, const osc_rdma_apply_t *apply,
                       const operation_t *operation)
{
    osc_rdma_cursor_over_block(&walk->origin, (uintptr_t) operation->operand,
                               (size_t) (operation->after - operation->operand));
    osc_rdma_cursor_over_block(&walk->result, (uintptr_t) apply->reply, operation->bytes);
}

/* Goes on with the walk's operand and result. */
static void walk_run(const pass_t *pass, const operation_t *operation, osc_rdma_run_t run,
                     osc_rdma_walk_t *walk)
{
    const osc_rdma_element_t *element = operation->reduction.element;
    const unsigned kind = operation->record.kind;
    run.address += pass->apply->base;
    if (0 != element->gap) {
        osc_rdma_cursor_over_type(&walk->target, run.address, 1, element->type);
    } else {
        osc_rdma_cursor_over_run(&walk->target, &run);
    }
    walk->remaining = run.count * run.length;
    if (NULL != pass->round) {
        osc_rdma_round_add(pass->round, walk, operation->reduction, osc_rdma_record_fetches(kind));
        assert(0 == walk->remaining);
    } else if (OSC_RDMA_RECORD_PUT == kind) {
        osc_rdma_scatter_run(&run, operation->operand);
    } else if (OSC_RDMA_RECORD_GET == kind) {
        osc_rdma_gather_run(pass->apply->reply, &run);
    } else {
        osc_rdma_mapped_accumulate_locked(pass->apply->peer, walk, operation->reduction,
                                          osc_rdma_record_fetches(kind));
    }
}

/* If it fails, goes back to the first record of the round. */
static bool run_round(pass_t *pass)
{
    osc_rdma_apply_t *apply = pass->apply;
    apply->error = osc_rdma_round_run(pass->round);
    if (OMPI_SUCCESS != apply->error) {
        apply->next = pass->round_start;
        apply->reply = pass->round_reply;
    }
    pass->round_start = apply->next;
    pass->round_reply = apply->reply;
    return OMPI_SUCCESS == apply->error;
}

static bool carry_out(pass_t *pass, const operation_t *operation)
{
    const osc_rdma_apply_t *apply = pass->apply;
    const unsigned kind = operation->record.kind;
    osc_rdma_walk_t walk;
    if (NULL != pass->round
        && !osc_rdma_round_has_room(pass->round, operation->run.count, operation->bytes)
        && !run_round(pass)) {
        return false;
    }
    begin_walk(&walk, apply, operation);
    if (NULL == operation->offsets) {
        walk_run(pass, operation, operation->run, &walk);
    } else if (NULL != pass->round
               || (osc_rdma_record_accumulates(kind) && apply->peer->context->lock_free)) {
        for (size_t i = 0; i < operation->run.count; i++) {
            walk_run(pass, operation, listed_block(operation, i), &walk);
        }
    } else {
        const osc_rdma_list_t list = list_of(operation, apply->base);
        if (osc_rdma_record_fetches(kind)) {
            osc_rdma_gather_list(apply->reply, &list);
        }
        osc_rdma_reduce_list(operation->reduction, &list, operation->operand);
    }
    return true;
}

static bool tell_region(const osc_rdma_apply_t *apply, uint64_t address)
{
    osc_rdma_extent_t region = {0};
    if (sizeof region != apply->wanted || NULL == apply->peer->regions) {
        return false;
    }
    (void) osc_rdma_regions_lookup(apply->peer->regions, address, &region, NULL);
    memcpy(apply->reply, &region, sizeof region);
    return true;
}

/* The next record, of any kind. OSC_RDMA_APPLIED means that it is done. */
static OSC_RDMA_OUT_OF_LINE osc_rdma_applied_t apply_one(pass_t *pass)
{
    osc_rdma_apply_t *apply = pass->apply;
    operation_t operation;
    if ((size_t) (apply->end - apply->next) < sizeof operation.record) {
        return OSC_RDMA_APPLY_CORRUPT;
    }
    memcpy(&operation.record, apply->next, sizeof operation.record);
    const unsigned kind = operation.record.kind;
    if (kind > OSC_RDMA_RECORD_REGION) {
        apply->control = operation.record;
        return OSC_RDMA_APPLY_CONTROL;
    }
    if (!decode(&operation, apply->next + sizeof operation.record, apply->end)) {
        return OSC_RDMA_APPLY_CORRUPT;
    }
    /* Before asking for room, or each retry would send an empty reply. */
    if (osc_rdma_record_accumulates(kind) && !pass->locked
        && !(pass->locked = osc_rdma_accumulate_trylock(apply->peer))) {
        return OSC_RDMA_APPLY_BUSY;
    }
    apply->wanted = osc_rdma_record_fetches(kind) ? operation.bytes : 0;
    if (apply->wanted > (size_t) (apply->reply_end - apply->reply)) {
        return OSC_RDMA_APPLY_NO_ROOM;
    }

    if (OSC_RDMA_RECORD_REGION == kind) {
        if (!tell_region(apply, operation.record.address)) {
            return OSC_RDMA_APPLY_CORRUPT;
        }
    } else if (!is_all_inside(pass, &operation)) {
        apply->next = operation.after;
        return OSC_RDMA_APPLY_REFUSED;
    } else if (!carry_out(pass, &operation)) {
        return OSC_RDMA_APPLY_FAILED;
    }
    apply->next = operation.after;
    apply->reply += apply->wanted;
    return OSC_RDMA_APPLIED;
}

OSC_RDMA_INLINE bool is_single_element(const osc_rdma_record_t *record)
{
    const osc_rdma_element_t *element = &osc_rdma_elements[record->element % OSC_RDMA_ELEMENTS];
    return record->element < OSC_RDMA_ELEMENTS && record->length == element->size
           && 0 == element->gap && osc_rdma_element_allows(element, record->op);
}

/* The fast path for bursts: goes on while each record is one block, or one element, of `known`. */
OSC_RDMA_INLINE void apply_blocks(osc_rdma_apply_t *apply, bool may_accumulate,
                                  osc_rdma_extent_t known)
{
    const uint64_t base = apply->base;
    const char *next = apply->next;
    const char *const end = apply->end;
    char *reply = apply->reply;
    osc_rdma_record_t record;
    while ((size_t) (end - next) >= sizeof record) {
        memcpy(&record, next, sizeof record);
        const bool accumulates = osc_rdma_record_accumulates(record.kind);
        const size_t wanted = osc_rdma_record_fetches(record.kind) ? record.length : 0;
        const size_t total = sizeof record
                             + osc_rdma_record_padded(
                                 osc_rdma_record_operand(record.kind, record.op, record.length));
        if (record.kind >= OSC_RDMA_RECORD_REGION || OSC_RDMA_ONE_BLOCK != record.shape
            || 0 == record.length || total > (size_t) (end - next)
            || wanted > (size_t) (apply->reply_end - reply)
            || !osc_rdma_extent_holds(known, record.address, record.length)
            || (accumulates && !(may_accumulate && is_single_element(&record)))) {
            break;
        }
        char *target = (char *) (base + record.address);
        if (0 != wanted) {
            osc_rdma_move(reply, target, wanted);
        }
        if (accumulates) {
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
    return NULL == apply->copier && OSC_RDMA_RECORD_GET == record.kind
                   && OSC_RDMA_ONE_BLOCK == record.shape && is_inside(apply->peer, run, &known)
               ? (const char *) (apply->base + record.address)
               : NULL;
}

static OSC_RDMA_OUT_OF_LINE osc_rdma_applied_t apply_in_rounds(pass_t *pass)
{
    osc_rdma_apply_t *apply = pass->apply;
    osc_rdma_applied_t outcome = OSC_RDMA_APPLIED;
    pass->round = osc_rdma_round_begin(apply->peer, apply->copier);
    pass->round_start = apply->next;
    pass->round_reply = apply->reply;
    while (OSC_RDMA_APPLIED == outcome && apply->next != apply->end) {
        outcome = apply_one(pass);
    }
    if (OSC_RDMA_APPLY_FAILED != outcome && !run_round(pass)) {
        outcome = OSC_RDMA_APPLY_FAILED;
    }
    osc_rdma_round_end(pass->round);
    return outcome;
}

osc_rdma_applied_t osc_rdma_apply(osc_rdma_apply_t *apply)
{
    pass_t pass = {.apply = apply, .locked = apply->locked, .known = first_known(apply->peer)};
    osc_rdma_applied_t outcome = NULL != apply->copier ? apply_in_rounds(&pass) : OSC_RDMA_APPLIED;
    while (OSC_RDMA_APPLIED == outcome && apply->next != apply->end) {
        apply_blocks(apply, pass.locked && !apply->peer->context->lock_free, pass.known);
        if (apply->next != apply->end) {
            outcome = apply_one(&pass);
        }
    }
    if (pass.locked && !apply->locked) {
        osc_rdma_accumulate_unlock(apply->peer);
    }
    return outcome;
}
