#include "model/race.h"

#include "model/plan.h"

enum {
    NO_RACE,
    ONE_ORIGIN, /* a put to a byte of the victim's, from its own rank */
    FENCE,      /* from another rank, in these three epochs */
    EXPOSURE,
    LOCK_ALL,       /* messages see to it that both are pending at once */
    LOCK_ALL_LOOSE, /* nothing does */
    TYPES,          /* another rank's accumulate */
    OPERATIONS,
    ORIGIN_STORE,
    RESULT_STORE,
    RESULT_SHARED,
    WINDOW_STORE, /* by the target, while the victim is pending */
    KINDS
};

static const char *const kind_names[KINDS]
    = {"",      "one_origin", "fence",        "exposure",     "lock_all",      "lock_all_loose",
       "types", "operations", "origin_store", "result_store", "result_shared", "window_store"};

enum { RACE_TAG = 77 };

/* The same on all ranks of the window, but for `action`. */
static struct {
    int kind, candidates;
    random_t random;
    int origin, target, accomplice;
    int action, item; /* among the origin's actions, and among that one's elements */
    int byte;         /* where that element is at the target */
    const element_t *element;
} race;

void race_init(model_t *model)
{
    const char *name = environment("MODEL_RACE", "");
    while (0 != strcmp(name, kind_names[race.kind])) {
        if (KINDS == ++race.kind) {
            fail(model, "no kind of race is called %s", name);
        }
    }
    model->wants_race = NO_RACE != race.kind;
}

static bool suits(const model_t *model, const action_t *action, int origin)
{
    const bool is_atomic = action->call >= CALL_ACCUMULATE;
    switch (race.kind) {
    case FENCE:
        return EPOCH_FENCE == model->epoch;
    case EXPOSURE:
        return EPOCH_PSCW == model->epoch;
    case LOCK_ALL:
    case LOCK_ALL_LOOSE:
        return EPOCH_LOCK_ALL == model->epoch;
    case TYPES:
        return !is_passive(model) && is_atomic && action->cell->element->extent > 1;
    case OPERATIONS:
        return !is_passive(model) && is_atomic && action->op < OP_REPLACE;
    case ORIGIN_STORE:
        return OP_NO_OP != action->op && origin != action->target;
    case RESULT_STORE:
        return has_result(action);
    case RESULT_SHARED:
        return OP_NO_OP == action->op;
    case WINDOW_STORE:
        return model->epoch <= EPOCH_LOCK_ALL && origin != action->target;
    default:
        return ONE_ORIGIN == race.kind;
    }
}

/* Reservoir sampling, from a stream of its own so that the legal program stays the same. */
void race_consider(model_t *model, const action_t *action, int origin)
{
    if (model->size < 2 || CALL_INCREMENT == action->call || !suits(model, action, origin)) {
        return;
    }
    if (0 == race.candidates++) {
        race.random = random_from(model->seed, UINT64_MAX);
    }
    if (one_in(&race.random, race.candidates)) {
        race.origin = origin;
        race.target = action->target;
        race.action = origin == model->rank ? model->action_count : -1;
        race.item = random_below(&race.random, action->sent);
        race.element = action->cell->element;
        race.byte = action->start + action->shape.slots[race.item] * race.element->extent;
    }
}

void race_plan(model_t *model)
{
    if (0 == race.candidates) {
        return;
    }
    const int other = (race.origin + 1 + random_below(&race.random, model->size - 1)) % model->size;
    race.accomplice = WINDOW_STORE == race.kind                       ? race.target
                      : race.kind >= FENCE && race.kind <= OPERATIONS ? other
                                                                      : -1;
    model->has_race = true;
    model->churns = false;
    model->targets[race.target].updated = true;
    if (race.accomplice >= 0) {
        model->accesses[race.accomplice][race.target] = true;
    }
}

/* A put if `op` is null, or a get if there is a `result`. */
static void hit(const model_t *model, MPI_Datatype type, MPI_Op op, void *result)
{
    static const _Alignas(MAX_ELEMENT_BYTES) char zeros[MAX_ELEMENT_BYTES];
    const MPI_Aint base = model->targets[race.target].address;
    typed_t there = {type, 1, 0, false};
    typed_shift(&there, race.byte);
    if (NULL != result) {
        MPI_Get(result, 1, type, race.target, base, there.count, there.type, model->win);
    } else if (MPI_OP_NULL == op) {
        MPI_Put(zeros, 1, type, race.target, base, there.count, there.type, model->win);
    } else {
        MPI_Accumulate(zeros, 1, type, race.target, base, there.count, there.type, op, model->win);
    }
    typed_free(&there);
}

static bool is_timed_by_messages(void)
{
    return LOCK_ALL == race.kind || WINDOW_STORE == race.kind;
}

void race_abet(const model_t *model)
{
    if (!model->has_race || model->rank != race.accomplice) {
        return;
    }
    if (is_timed_by_messages()) {
        MPI_Recv(NULL, 0, MPI_BYTE, race.origin, RACE_TAG, model->comm, MPI_STATUS_IGNORE);
    }
    if (WINDOW_STORE == race.kind) {
        model->base[race.byte] ^= 1;
    } else if (OPERATIONS == race.kind) {
        hit(model, race.element->type, MPI_REPLACE, NULL);
    } else {
        hit(model, MPI_BYTE, TYPES == race.kind ? MPI_BXOR : MPI_OP_NULL, NULL);
    }
    if (is_timed_by_messages()) {
        MPI_Send(NULL, 0, MPI_BYTE, race.origin, RACE_TAG, model->comm);
    }
}

void race_follow(const model_t *model, action_t *action)
{
    if (!model->has_race || race.action != action - model->actions) {
        return;
    }
    buffer_t *buffer = ORIGIN_STORE == race.kind ? &action->origin : &action->result;
    char *own = buffer_element(action, buffer, buffer->bytes, race.item);
    if (is_timed_by_messages()) {
        MPI_Send(NULL, 0, MPI_BYTE, race.accomplice, RACE_TAG, model->comm);
        MPI_Recv(NULL, 0, MPI_BYTE, race.accomplice, RACE_TAG, model->comm, MPI_STATUS_IGNORE);
    } else if (ORIGIN_STORE == race.kind || RESULT_STORE == race.kind) {
        *own ^= 1;
    } else if (ONE_ORIGIN == race.kind || RESULT_SHARED == race.kind) {
        hit(model, MPI_BYTE, MPI_OP_NULL, RESULT_SHARED == race.kind ? own : NULL);
    }
}
