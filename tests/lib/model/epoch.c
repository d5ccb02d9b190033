#include "model/epoch.h"

#include <pthread.h>

#include "model/churn.h"
#include "model/issue.h"
#include "model/race.h"
#include "model/window.h"

typedef struct {
    model_t *model;
    int thread, from, to; /* it runs its own of the actions in [from, to) */
    random_t random;
} worker_t;

static int maybe(random_t *random, int assertion)
{
    return one_in(random, 2) ? assertion : 0;
}

static void run_actions(worker_t *worker, int from, int to)
{
    for (int i = from; i < to; i++) {
        if (worker->model->actions[i].thread == worker->thread) {
            action_run(worker->model, &worker->model->actions[i]);
            if (one_in(&worker->random, 8)) {
                churn(worker->model, worker->thread, &worker->random);
            }
        }
    }
}

/* MPI_MODE_NOPUT is a promise that no such call comes, whatever its count. */
static void run_empty_transfers(worker_t *worker)
{
    const model_t *model = worker->model;
    while (one_in(&worker->random, 2)) {
        const int target = random_below(&worker->random, model->size);
        const bool is_open = EPOCH_PSCW != model->epoch || model->accesses[model->rank][target];
        if (is_open && (is_passive(model) || model->targets[target].updated)) {
            empty_transfer(model, target, &worker->random);
        }
    }
}

/* Locks a target for the actions in [from, to), if this thread has any that go there. */
static bool lock_if_used(worker_t *worker, int target, int from, int to)
{
    const model_t *model = worker->model;
    bool used = false, exclusive = one_in(&worker->random, 3), alone = !is_mixed(model);
    for (int i = from; i < to; i++) {
        const action_t *action = &model->actions[i];
        if (action->thread == worker->thread && action->target == target) {
            used = true;
            exclusive |= CALL_INCREMENT == action->call;
        }
    }
    for (int origin = 0; origin < model->size; origin++) {
        alone &= origin == model->rank || !model->accesses[origin][target];
    }
    if (used) {
        MPI_Win_lock(exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target,
                     alone ? maybe(&worker->random, MPI_MODE_NOCHECK) : 0, model->win);
    }
    return used;
}

static void unlock_and_check(worker_t *worker, int target, int from, int to)
{
    model_t *model = worker->model;
    if (one_in(&worker->random, 8)) {
        empty_transfer(model, target, &worker->random);
    }
    MPI_Win_unlock(target, model->win);
    for (int i = from; i < to; i++) {
        if (model->actions[i].thread == worker->thread && model->actions[i].target == target) {
            action_check(model, &model->actions[i]);
        }
    }
}

/* Runs the actions in [from, to) with their targets locked, in rank order against deadlock. */
static void run_locked(worker_t *worker, int from, int to)
{
    const int size = worker->model->size, rotation = random_below(&worker->random, size);
    bool held[MAX_MODEL_RANKS] = {false};
    for (int target = 0; target < size; target++) {
        held[target] = lock_if_used(worker, target, from, to);
    }
    run_actions(worker, from, to);
    for (int i = 0; i < size; i++) {
        if (held[(i + rotation) % size]) {
            unlock_and_check(worker, (i + rotation) % size, from, to);
        }
    }
}

static void *work(void *argument)
{
    worker_t *worker = argument;
    const model_t *model = worker->model;
    if (!is_passive(model) || model->locks_all[model->rank]) {
        race_abet(model);
        run_empty_transfers(worker);
        run_actions(worker, worker->from, worker->to);
        run_empty_transfers(worker);
        return NULL;
    }
    const bool many = EPOCH_LOCK_MANY == model->epoch || EPOCH_MIXED_MANY == model->epoch;
    for (int from = 0, to = 0; from < model->action_count; from = to) {
        const int most = from + random_size(&worker->random, model->action_count);
        while (to < model->action_count && to < most
               && (many || model->actions[to].target == model->actions[from].target)) {
            to++;
        }
        run_locked(worker, from, to);
    }
    return NULL;
}

static void run_workers(model_t *model, int from, int to, random_t *own)
{
    worker_t workers[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    const int count = model->threads;
    for (int i = count - 1; i >= 0; i--) {
        workers[i] = (worker_t){model, i, from, to, random_from(random_bits(own), 0)};
        if (0 == i) {
            work(&workers[0]);
        } else if (0 != pthread_create(&threads[i], NULL, work, &workers[i])) {
            fail(model, "cannot start a thread");
        }
    }
    for (int i = 1; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
}

/* `own` differs by rank. Assertions that all ranks must give alike come from model->random. */
static void run_fence(model_t *model, random_t *own)
{
    const int no_put = model->targets[model->rank].updated ? 0 : maybe(own, MPI_MODE_NOPUT);
    MPI_Win_fence(maybe(&model->random, MPI_MODE_NOPRECEDE) | no_put, model->win);
    run_workers(model, 0, model->action_count, own);
    const int no_store = maybe(own, MPI_MODE_NOSTORE);
    MPI_Win_fence(maybe(&model->random, MPI_MODE_NOSUCCEED) | no_store | maybe(own, MPI_MODE_NOPUT),
                  model->win);
    window_check(model);
    actions_finish(model);
}

static MPI_Group group_of(const model_t *model, bool targets)
{
    int ranks[MAX_MODEL_RANKS], count = 0;
    MPI_Group all, group;
    for (int rank = model->size - 1; rank >= 0; rank--) {
        if (targets ? model->accesses[model->rank][rank] : model->accesses[rank][model->rank]) {
            ranks[count++] = rank;
        }
    }
    MPI_Comm_group(model->comm, &all);
    MPI_Group_incl(all, count, ranks, &group);
    MPI_Group_free(&all);
    return group;
}

static void run_pscw(model_t *model, random_t *own)
{
    /* Some pairs synchronise without exchanging data. */
    for (int i = 0; i < model->size; i++) {
        model->accesses[i][random_below(&model->random, model->size)] |= one_in(&model->random, 2);
    }
    MPI_Group origins = group_of(model, false), targets = group_of(model, true);
    const int no_check = one_in(&model->random, 4) ? MPI_MODE_NOCHECK : 0;
    const int no_put = model->targets[model->rank].updated ? 0 : maybe(own, MPI_MODE_NOPUT);
    MPI_Win_post(origins, no_check | no_put, model->win);
    if (no_check) {
        MPI_Barrier(model->comm);
    }
    MPI_Win_start(targets, no_check, model->win);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    run_workers(model, 0, model->action_count, own);
    MPI_Win_complete(model->win);
    actions_finish(model);
    if (one_in(own, 2)) {
        MPI_Win_wait(model->win);
    } else {
        for (int done = 0; !done;) {
            MPI_Win_test(model->win, &done);
        }
    }
    window_check(model);
}

/* The data must be at the target after a flush, with the epoch still open. */
static void close_by_flush(model_t *model, random_t *own)
{
    if (one_in(own, 2)) {
        MPI_Win_flush_all(model->win);
    } else {
        for (int rank = 0; rank < model->size; rank++) {
            MPI_Win_flush(rank, model->win);
        }
    }
    actions_finish(model);
    churn_until_all_arrive(model, own);
    MPI_Win_sync(model->win);
    window_check(model);
    MPI_Win_unlock_all(model->win);
    MPI_Barrier(model->comm);
}

/* Beside ranks that lock single targets, lock_all is asked for again and again. Returns the first
 * action that is left for the last epoch. */
static int run_early_lock_alls(model_t *model, random_t *own)
{
    int from = 0;
    while (is_mixed(model) && model->locks_all[model->rank] && !one_in(own, 5)) {
        const int to = from + random_below(own, (model->action_count - from) / 2 + 1);
        MPI_Win_lock_all(0, model->win);
        run_workers(model, from, to, own);
        MPI_Win_unlock_all(model->win);
        from = to;
    }
    return from;
}

static void run_passive(model_t *model, random_t *own)
{
    const bool all_lock_all = EPOCH_LOCK_ALL == model->epoch;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, model->rank, 0, model->win); /* publishes the local stores */
    MPI_Win_unlock(model->rank, model->win);
    MPI_Barrier(model->comm);
    const int from = run_early_lock_alls(model, own);
    if (model->locks_all[model->rank]) {
        MPI_Win_lock_all(all_lock_all ? maybe(own, MPI_MODE_NOCHECK) : 0, model->win);
    }
    run_workers(model, from, model->action_count, own);
    if (all_lock_all && one_in(&model->random, 2)) {
        close_by_flush(model, own);
        return;
    }
    if (model->locks_all[model->rank]) {
        MPI_Win_unlock_all(model->win);
    }
    actions_finish(model);
    if (model->ends_window && NULL != model->allocation) {
        return; /* MPI_Win_free alone must keep the memory until the others have done with it */
    }
    churn_until_all_arrive(model, own);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, model->rank, 0, model->win);
    window_check(model);
    MPI_Win_unlock(model->rank, model->win);
}

void run_phase(model_t *model)
{
    random_t own = random_from(random_bits(&model->random), (uint64_t) model->rank);
    if (EPOCH_FENCE == model->epoch) {
        run_fence(model, &own);
    } else if (EPOCH_PSCW == model->epoch) {
        run_pscw(model, &own);
    } else {
        run_passive(model, &own);
    }
    churn_end(model);
    if (model->ends_window) {
        window_remake(model);
    }
}
