#include "model/issue.h"

#include "model/plan.h"
#include "model/race.h"

typedef struct {
    void *address;
    typed_t typed;
} local_t;

/* Now and then by absolute addresses. */
static local_t describe_local(action_t *action, const buffer_t *buffer)
{
    const element_t *element = action->cell->element;
    local_t local = {.typed = shape_type(&buffer->shape, element)};
    local.address = buffer->bytes + GUARD + (ptrdiff_t) local.typed.first * element->extent;
    if (action->call < CALL_FETCH_AND_OP && one_in(&action->random, 12)) {
        MPI_Aint address;
        MPI_Get_address(local.address, &address);
        typed_shift(&local.typed, address);
        local.address = MPI_BOTTOM;
    }
    return local;
}

/* What the displacement cannot say, or is not chosen to, goes into the datatype. */
static typed_t describe_target(const model_t *model, action_t *action, MPI_Aint *displacement)
{
    const target_t *target = &model->targets[action->target];
    typed_t typed = shape_type(&action->shape, action->cell->element);
    const int byte = action->start + typed.first * action->cell->element->extent;
    int units = byte > 0 ? byte / target->unit : 0;
    if (action->call < CALL_FETCH_AND_OP && one_in(&action->random, 10)) {
        units = random_below(&action->random, target->size) / target->unit;
    }
    if (byte != units * target->unit) {
        typed_shift(&typed, byte - units * target->unit);
    }
    *displacement = target->address + units;
    return typed;
}

typedef struct {
    local_t origin, result;
    typed_t target;
    MPI_Aint at;
} arguments_t;

#define LOCAL(local) (local).address, (local).typed.count, (local).typed.type
#define TARGET action->target, call->at, call->target.count, call->target.type

static void call_with_request(action_t *action, const arguments_t *call, MPI_Win win)
{
    MPI_Op op = ops[action->op].handle;
    if (CALL_PUT == action->call) {
        MPI_Rput(LOCAL(call->origin), TARGET, win, &action->request);
    } else if (CALL_GET == action->call) {
        MPI_Rget(LOCAL(call->result), TARGET, win, &action->request);
    } else if (CALL_ACCUMULATE == action->call) {
        MPI_Raccumulate(LOCAL(call->origin), TARGET, op, win, &action->request);
    } else {
        MPI_Rget_accumulate(LOCAL(call->origin), LOCAL(call->result), TARGET, op, win,
                            &action->request);
    }
}

static void call_plainly(action_t *action, const arguments_t *call, MPI_Win win)
{
    MPI_Op op = ops[action->op].handle;
    MPI_Datatype type = action->cell->element->type;
    if (CALL_PUT == action->call) {
        MPI_Put(LOCAL(call->origin), TARGET, win);
    } else if (CALL_GET == action->call) {
        MPI_Get(LOCAL(call->result), TARGET, win);
    } else if (CALL_ACCUMULATE == action->call) {
        MPI_Accumulate(LOCAL(call->origin), TARGET, op, win);
    } else if (CALL_COMPARE_AND_SWAP == action->call) {
        MPI_Compare_and_swap(call->origin.address, action->compare, call->result.address, type,
                             action->target, call->at, win);
    } else if (CALL_FETCH_AND_OP == action->call && !call->target.derived) {
        MPI_Fetch_and_op(call->origin.address, call->result.address, type, action->target, call->at,
                         op, win);
    } else {
        MPI_Get_accumulate(LOCAL(call->origin), LOCAL(call->result), TARGET, op, win);
    }
}

static void increment(action_t *action, const arguments_t *call, MPI_Win win)
{
    const element_t *element = action->cell->element;
    char value[MAX_ELEMENT_BYTES];
    MPI_Get(value, 1, element->type, TARGET, win);
    MPI_Win_flush_local(action->target, win);
    element_apply(element, OP_SUM, value, call->origin.address);
    MPI_Put(value, 1, element->type, TARGET, win);
    MPI_Win_flush(action->target, win);
}

/* Derived datatypes are freed while the operation is in flight. */
static void action_issue(const model_t *model, action_t *action)
{
    arguments_t call = {.origin = describe_local(action, &action->origin)};
    call.result = describe_local(action, &action->result);
    call.target = describe_target(model, action, &call.at);
    if (CALL_INCREMENT == action->call) {
        increment(action, &call, model->win);
    } else if (action->with_request) {
        call_with_request(action, &call, model->win);
    } else {
        call_plainly(action, &call, model->win);
    }
    typed_free(&call.origin.typed);
    typed_free(&call.result.typed);
    typed_free(&call.target);
}

static void buffer_check(const model_t *model, const action_t *action, const buffer_t *buffer)
{
    const long byte = first_difference(buffer->bytes, buffer->expected, buffer->size);
    if (byte >= 0 && !model->has_race) {
        fail(model,
             "%s%s (%s) of %d %s, %s at byte %d of rank %d, in a %s cell: byte %ld of the %s %s "
             "buffer "
             "is %#x, not %#x",
             action->with_request ? "request-based " : "", call_names[action->call],
             ops[action->op].name, action->shape.count, action->cell->element->name,
             shape_names[action->shape.kind], action->start, action->target,
             role_names[action->cell->role], byte - GUARD, shape_names[buffer->shape.kind],
             buffer == &action->origin ? "origin" : "result", (unsigned char) buffer->bytes[byte],
             (unsigned char) buffer->expected[byte]);
    }
}

void action_check(model_t *model, action_t *action)
{
    const element_t *element = action->cell->element;
    buffer_t *result = &action->result;
    if (action->checked) {
        return;
    }
    action->checked = true;
    for (int i = 0; has_result(action) && i < action->sent; i++) {
        char *got = buffer_element(action, result, result->bytes, i);
        char *due = buffer_element(action, result, result->expected, i);
        if (ROLE_COPIED != action->cell->role) {
            element_normalise(element, got);
        }
        if (ROLE_TICKETS == action->cell->role) {
            const uint64_t seen = scramble(integer_load(element->parts[0], got));
            __atomic_fetch_add(&model->ticket_balance,
                               seen - scramble(integer_load(element->parts[0], due)),
                               __ATOMIC_RELAXED);
        }
        if (!action->result_known) {
            element_copy(element, due, got);
        }
    }
    buffer_check(model, action, &action->origin);
    buffer_check(model, action, result);
    memset(action->origin.bytes, 0xee, action->origin.size);
    memset(action->compare, 0xee, sizeof action->compare);
}

void action_run(model_t *model, action_t *action)
{
    if (action->flush_first) {
        MPI_Win_flush(action->target, model->win);
    }
    action_issue(model, action);
    race_follow(model, action);
    switch (action->then) {
    case THEN_FLUSH:
        MPI_Win_flush(action->target, model->win);
        break;
    case THEN_FLUSH_ALL:
        MPI_Win_flush_all(model->win);
        break;
    case THEN_FLUSH_LOCAL:
        MPI_Win_flush_local(action->target, model->win);
        break;
    case THEN_FLUSH_LOCAL_ALL:
        MPI_Win_flush_local_all(model->win);
        break;
    case THEN_WAIT:
        MPI_Wait(&action->request, MPI_STATUS_IGNORE);
        break;
    case THEN_TEST:
        for (int done = 0; !done;) {
            MPI_Test(&action->request, &done, MPI_STATUS_IGNORE);
        }
        break;
    default:
        return;
    }
    action_check(model, action);
}

void empty_transfer(const model_t *model, int target, random_t *random)
{
    const MPI_Aint at = model->targets[target].address;
    const int in = 0;
    int out = GUARD;
    MPI_Request request = MPI_REQUEST_NULL;
    switch (random_below(random, is_passive(model) ? 5 : 4)) {
    case 0:
        MPI_Put(&in, 0, MPI_INT, target, at, 0, MPI_INT, model->win);
        break;
    case 1:
        MPI_Get(&out, 0, MPI_INT, target, at, 0, MPI_INT, model->win);
        break;
    case 2:
        MPI_Accumulate(&in, 0, MPI_INT, target, at, 0, MPI_INT, MPI_SUM, model->win);
        break;
    case 3:
        MPI_Get_accumulate(&in, 0, MPI_INT, &out, 0, MPI_INT, target, at, 0, MPI_INT, MPI_SUM,
                           model->win);
        break;
    default:
        MPI_Rget(&out, 0, MPI_INT, target, at, 0, MPI_INT, model->win, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (GUARD != out) {
        fail(model, "an empty transfer from rank %d wrote its result buffer", target);
    }
}

static void buffer_free(buffer_t *buffer)
{
    free(buffer->shape.slots);
    free(buffer->allocation);
    free(buffer->expected);
}

void actions_finish(model_t *model)
{
    for (int i = 0; i < model->action_count; i++) {
        action_t *action = &model->actions[i];
        action_check(model, action);
        MPI_Wait(&action->request, MPI_STATUS_IGNORE);
        buffer_free(&action->origin);
        buffer_free(&action->result);
        free(action->shape.slots);
    }
    free(model->actions);
}
