#include "model/plan.h"

#include "model/race.h"
#include "model/window.h"
#include "support.h"

/* MAX_UPDATES keeps floating-point results exact. */
enum { ACTIONS_PER_RANK = 24, MAX_UPDATES = 12, MAX_LOCK_FREE_COUNT = 300 };
enum { CONTENDED_SLOTS = 4, LEAST_BULK = 33 };

static int random_op(random_t *random, const element_t *element, int below)
{
    int op = one_in(random, 3) ? OP_SUM : random_below(random, below);
    while (!element_allows(element, op)) {
        op = random_below(random, below);
    }
    return op;
}

static const element_t *random_element(model_t *model, int role)
{
    random_t *random = &model->random;
    if (ROLE_TICKETS == role || ROLE_GUARDED == role) {
        return &elements[random_below(random, WORD_ELEMENTS)];
    }
    if (ROLE_COPIED == role && one_in(random, 4)) {
        return &model->record;
    }
    /* Copied cells hold arbitrary bytes, and a long double's padding need not travel. */
    const element_t *element;
    do {
        element
            = &elements[random_below(random, one_in(random, 2) ? COMMON_ELEMENTS : element_count)];
    } while ((ROLE_REDUCED == role && GROUP_TEXT == element->group)
             || (ROLE_COPIED == role && element->parts[0].size > (int) sizeof(double)));
    return element;
}

/* Under per-target locks a process holds one lock on a target, so one thread owns that target. */
static int thread_for(model_t *model, int origin, int target)
{
    const int any = random_below(&model->random, model->threads);
    return is_passive(model) && !model->locks_all[origin] ? target % model->threads : any;
}

void store_values(model_t *model, int rank, const cell_t *cell)
{
    for (int slot = 0; slot < cell->slots; slot++) {
        const int byte = cell->start + slot * cell->element->extent;
        char *expected = model->targets[rank].expected + byte;
        element_random(cell->element, OP_REPLACE, &model->random, expected);
        if (rank == model->rank) {
            element_copy(cell->element, model->base + byte, expected);
        }
    }
}

/* Cells touch, with no space between them, and now and then are not aligned. */
static void plan_cells(model_t *model, int rank)
{
    random_t *random = &model->random;
    target_t *target = &model->targets[rank];
    const int pieces = 1 + random_below(random, MAX_CELLS);
    for (int piece = 0, start = 0; piece < pieces; piece++) {
        cell_t cell = {.role = random_below(random, ROLE_COUNT),
                       .origin = random_below(random, model->size)};
        cell.role
            = ROLE_GUARDED == cell.role && model->epoch < EPOCH_LOCK ? ROLE_REDUCED : cell.role;
        cell.element = random_element(model, cell.role);
        cell.thread = thread_for(model, cell.origin, rank);
        cell.op = ROLE_COPIED == cell.role || ROLE_TICKETS == cell.role
                      ? OP_SUM
                      : random_op(random, cell.element,
                                  ROLE_REDUCED == cell.role ? OP_REPLACE : OP_NO_OP);
        const int extent = cell.element->extent;
        cell.start = one_in(random, 8) ? start : (start + extent - 1) / extent * extent;
        const int room = (target->size - cell.start) / extent;
        if (room < 1) {
            break;
        }
        cell.slots = piece == pieces - 1 ? room : random_size(random, (room + 1) / 2);
        cell.slots = ROLE_TICKETS == cell.role || ROLE_GUARDED == cell.role ? 1 : cell.slots;
        if (ROLE_IDLE != cell.role && ROLE_COPIED != cell.role) {
            store_values(model, rank, &cell);
        }
        start = cell.start + cell.slots * extent;
        target->cells[target->cell_count++] = cell;
    }
}

static bool is_atomic(int call)
{
    return call >= CALL_ACCUMULATE && call <= CALL_COMPARE_AND_SWAP;
}

bool has_result(const action_t *action)
{
    return CALL_PUT != action->call && CALL_ACCUMULATE != action->call
           && CALL_INCREMENT != action->call;
}

static void choose_owned_call(model_t *model, action_t *action)
{
    random_t *random = &model->random;
    const element_t *element = action->cell->element;
    action->call
        = one_in(random, 6) ? random_below(random, 2) : CALL_ACCUMULATE + random_below(random, 4);
    if (CALL_COMPARE_AND_SWAP == action->call
        && (model->same_op || !element_allows_compare_and_swap(element))) {
        action->call = CALL_GET_ACCUMULATE;
    }
    if (!model->same_op) {
        action->op
            = random_op(random, element, CALL_ACCUMULATE == action->call ? OP_NO_OP : OP_COUNT);
    }
}

/* Sets the call and the op. Returns false if this origin may do nothing to the cell. */
static bool choose_call(model_t *model, action_t *action, int origin)
{
    random_t *random = &model->random;
    const int role = action->cell->role;
    action->op = action->cell->op;
    action->result_known = ROLE_REDUCED != role && ROLE_TICKETS != role;
    if (ROLE_COPIED == role) {
        action->call = one_in(random, 3) ? CALL_GET : CALL_PUT;
    } else if (ROLE_OWNED == role) {
        choose_owned_call(model, action);
    } else if (ROLE_READ == role) {
        /* An atomic read may be a read-modify-write, so it shares no cell with a plain get. */
        action->call
            = action->cell->origin % 2 ? CALL_GET : CALL_GET_ACCUMULATE + random_below(random, 2);
        action->op = OP_NO_OP;
    } else if (ROLE_REDUCED == role) {
        action->call
            = one_in(random, 2) ? CALL_ACCUMULATE : CALL_GET_ACCUMULATE + random_below(random, 2);
    } else if (ROLE_TICKETS == role) {
        action->call = CALL_GET_ACCUMULATE + random_below(random, 2);
    } else {
        action->call = CALL_INCREMENT;
    }
    if (!is_atomic(action->call) || CALL_COMPARE_AND_SWAP == action->call) {
        action->op = CALL_GET == action->call ? OP_NO_OP : OP_REPLACE;
    }
    const scalar_t part = action->cell->element->parts[0];
    const bool only_sums = ROLE_REDUCED == role && OP_SUM == action->op;
    const bool may_round
        = REAL == part.kind && !(only_sums && part.size >= (int) sizeof(double))
          && action->cell->updates >= (ROLE_OWNED == role ? MAX_UPDATES / 2 : MAX_UPDATES);
    return ROLE_IDLE != role && !may_round && !(ROLE_GUARDED == role && model->locks_all[origin]);
}

/* An owner's conflicting accesses need a flush between them, which only a passive epoch has. */
static bool order_after_earlier(const model_t *model, action_t *action, cell_t *cell)
{
    const int access = is_atomic(action->call)    ? ACCESS_ATOMIC
                       : CALL_PUT == action->call ? ACCESS_PUT
                                                  : ACCESS_GET;
    const bool may_overlap = ACCESS_GET == access || (ACCESS_ATOMIC == access && !model->unordered);
    action->flush_first
        = ACCESS_NONE != cell->unflushed && !(may_overlap && access == cell->unflushed);
    if (action->flush_first && !is_passive(model)) {
        return false;
    }
    cell->unflushed = access;
    return true;
}

/* Drops the elements that are not attached, so that the datatype steps over the holes. */
static void keep_exposed(action_t *action, const target_t *target)
{
    shape_t *shape = &action->shape;
    const int extent = action->cell->element->extent;
    int kept = 0;
    for (int i = 0; i < shape->count; i++) {
        if (is_exposed(target, action->start + shape->slots[i] * extent, extent,
                       is_atomic(action->call))) {
            shape->slots[kept++] = shape->slots[i];
        }
    }
    shape->kind = kept < shape->count ? SHAPE_INDEXED : shape->kind;
    shape->count = kept;
}

static int choose_count(random_t *random, int slots, int width)
{
    if (WIDTH_ANY == width) {
        return one_in(random, 8) ? slots : random_size(random, slots);
    }
    if (WIDTH_ONE == width) {
        return 1;
    }
    return slots > LEAST_BULK ? LEAST_BULK + random_below(random, slots - LEAST_BULK) : slots;
}

static void choose_target_shape(model_t *model, action_t *action, int width)
{
    random_t *random = &model->random;
    const target_t *target = &model->targets[action->target];
    const cell_t *cell = action->cell;
    const bool single = action->call >= CALL_FETCH_AND_OP;
    int count = single ? 1 : choose_count(random, cell->slots, width);
    /* Each such element can cost a network operation, or two. */
    const bool piecemeal
        = (is_atomic(action->call) && model->single_intrinsic) || cell->element->parts[1].size > 0;
    count = piecemeal && count > MAX_LOCK_FREE_COUNT ? MAX_LOCK_FREE_COUNT : count;
    action->shape = shape_random(random, cell->element->extent, count, cell->slots,
                                 single || WIDTH_ONE == width);
    /* Often the first slots, so that concurrent accumulates meet. */
    const int places = cell->slots - action->shape.span + 1;
    const int near = WIDTH_ANY == width || places < CONTENDED_SLOTS ? places : CONTENDED_SLOTS;
    const int first = one_in(random, 2) ? 0 : random_below(random, near);
    action->start = cell->start + first * cell->element->extent;
    keep_exposed(action, target);
    /* Compare-and-swap has no datatype that could reach between two displacement units. */
    if (CALL_COMPARE_AND_SWAP == action->call && 0 != action->start % target->unit) {
        action->call = CALL_GET_ACCUMULATE;
    }
}

static void choose_completion(const model_t *model, action_t *action)
{
    random_t *random = &action->random;
    if (is_passive(model)) {
        action->with_request = action->call <= CALL_GET_ACCUMULATE && one_in(random, 3);
        if (one_in(random, 3)) {
            action->then = random_below(random, action->with_request ? THEN_TEST + 1 : THEN_WAIT);
        }
    }
}

static buffer_t buffer_make(action_t *action, int count)
{
    random_t *random = &action->random;
    buffer_t buffer = {.shape = shape_random(random, action->cell->element->extent, count,
                                             4 * count + 8, action->call >= CALL_FETCH_AND_OP)};
    buffer.size
        = (size_t) buffer.shape.span * (size_t) action->cell->element->extent + (size_t) 2 * GUARD;
    buffer.allocation = allocate(buffer.size + 8);
    buffer.bytes = buffer.allocation + (one_in(random, 8) ? random_below(random, 8) : 0);
    buffer.expected = allocate(buffer.size);
    random_fill(random, buffer.bytes, buffer.size);
    memcpy(buffer.expected, buffer.bytes, buffer.size);
    return buffer;
}

static void choose_operand(model_t *model, const action_t *action, char *operand)
{
    const cell_t *cell = action->cell;
    if (ROLE_TICKETS == cell->role || ROLE_GUARDED == cell->role) {
        integer_store(cell->element->parts[0], operand, 1);
    } else if (ROLE_COPIED == cell->role) {
        random_fill(&model->random, operand, (size_t) cell->element->extent);
    } else {
        element_random(cell->element, action->op, &model->random, operand);
    }
}

/* The oracle: what the action does to the target, and, if it is this rank's, to its buffers. */
static void apply(model_t *model, action_t *action, bool mine)
{
    const element_t *element = action->cell->element;
    for (int i = 0; i < action->sent; i++) {
        char *at = model->targets[action->target].expected + action->start
                   + (ptrdiff_t) action->shape.slots[i] * element->extent;
        char operand[MAX_ELEMENT_BYTES] = {0};
        int op = CALL_INCREMENT == action->call ? OP_SUM : action->op;
        choose_operand(model, action, operand);
        if (CALL_COMPARE_AND_SWAP == action->call) {
            element_random(element, op, &model->random, action->compare);
            if (one_in(&model->random, 2)) {
                element_copy(element, action->compare, at);
            }
            op = 0 == memcmp(action->compare, at, (size_t) element->extent) ? OP_REPLACE : OP_NO_OP;
        }
        if (mine) {
            buffer_t *origin = &action->origin, *result = &action->result;
            element_copy(element, buffer_element(action, origin, origin->bytes, i), operand);
            element_copy(element, buffer_element(action, origin, origin->expected, i), operand);
            if (has_result(action)) {
                element_copy(element, buffer_element(action, result, result->expected, i), at);
            }
        }
        element_apply(element, op, at, operand);
    }
}

/* As with a send and a receive, the receiving side may name more elements than are sent. */
static int choose_sent(random_t *random, const action_t *action, int width)
{
    const bool target_receives = CALL_PUT == action->call || CALL_ACCUMULATE == action->call;
    return target_receives && WIDTH_ANY == width && one_in(random, 6)
               ? 1 + random_below(random, action->shape.count)
               : action->shape.count;
}

static int choose_result_count(action_t *action)
{
    const bool has_count = CALL_GET == action->call || CALL_GET_ACCUMULATE == action->call;
    return action->sent
           + (has_count && one_in(&action->random, 6) ? random_size(&action->random, 100) : 0);
}

void plan_action(model_t *model, int rank, cell_t *cell, int width)
{
    const bool owned = ROLE_COPIED == cell->role || ROLE_OWNED == cell->role;
    const int origin = owned ? cell->origin : random_below(&model->random, model->size);
    action_t action = {.target = rank, .cell = cell, .request = MPI_REQUEST_NULL};
    action.thread = owned ? cell->thread : thread_for(model, origin, rank);
    action.random = random_from(random_bits(&model->random), 0);
    if (!choose_call(model, &action, origin)) {
        return;
    }
    if (WIDTH_BULK == width && CALL_FETCH_AND_OP == action.call) {
        action.call = CALL_GET_ACCUMULATE;
    }
    choose_target_shape(model, &action, width);
    if (0 == action.shape.count || (owned && !order_after_earlier(model, &action, cell))) {
        free(action.shape.slots);
        return;
    }
    action.sent = choose_sent(&model->random, &action, width);
    race_consider(model, &action, origin);
    model->accesses[origin][rank] = true;
    model->targets[rank].updated |= CALL_GET != action.call;
    cell->updates += OP_NO_OP != action.op;
    if (origin != model->rank) {
        apply(model, &action, false);
        free(action.shape.slots);
        return;
    }
    choose_completion(model, &action);
    action.origin = buffer_make(&action, action.sent);
    action.result = buffer_make(&action, choose_result_count(&action));
    apply(model, &action, true);
    model->actions[model->action_count++] = action;
}

void phase_begin(model_t *model, int epoch, int most_actions)
{
    random_t *random = &model->random;
    model->epoch = epoch;
    model->churns = FLAVOR_DYNAMIC == model->flavor && one_in(random, 3);
    model->ends_window = one_in(random, 4);
    model->actions = allocate((size_t) most_actions * sizeof(action_t));
    model->action_count = 0;
    memset(model->accesses, 0, sizeof model->accesses);
    for (int rank = 0; rank < model->size; rank++) {
        model->locks_all[rank] = EPOCH_LOCK_ALL == epoch || (is_mixed(model) && one_in(random, 2));
        model->targets[rank].cell_count = 0;
        model->targets[rank].updated = false;
    }
}

/* Under on_demand, lock_all takes its locks in the order of use, which no other order can follow.
 */
static int choose_epoch(model_t *model)
{
    const int epoch = random_below(&model->random, model->no_locks ? EPOCH_LOCK_ALL : EPOCH_KINDS);
    return EPOCH_MIXED_MANY == epoch && mca_is("osc_rdma_locking_mode", "on_demand") ? EPOCH_MIXED
                                                                                     : epoch;
}

void plan_phase(model_t *model)
{
    random_t *random = &model->random;
    /* Some phases are nearly idle, so that only empty transfers reach most targets. */
    const int per_rank = one_in(random, 6) ? 1 : ACTIONS_PER_RANK * model->threads;
    const int count = random_below(random, per_rank * model->size);
    phase_begin(model, choose_epoch(model), count);
    for (int rank = 0; rank < model->size; rank++) {
        plan_cells(model, rank);
    }

    /* A third of the phases go at one target, for contention. */
    const int hot = one_in(random, 3) ? random_below(random, model->size) : -1;
    for (int i = 0; i < count; i++) {
        const int rank = hot >= 0 ? hot : random_below(random, model->size);
        target_t *target = &model->targets[rank];
        if (target->cell_count > 0) {
            plan_action(model, rank, &target->cells[random_below(random, target->cell_count)],
                        WIDTH_ANY);
        }
    }
}
