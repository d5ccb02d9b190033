#include "model/runs.h"

#include "model/plan.h"

/* A window waits for some 32 one-element accumulates before it drops its lock, and then for twice
 * as many each time. A run's length counts the actions of one rank. */
enum { MOST_RUNS = 6, SHORTEST_WAIT = 40, MOST_DOUBLINGS = 3, LONGEST_BULK_RUN = 40 };
enum { MOST_SLOTS = 100, MOST_ACTIONS = 8000 };

/* Of two ranks, the one with more memory. */
static int choose_target(model_t *model)
{
    const int one = random_below(&model->random, model->size);
    const int other = random_below(&model->random, model->size);
    return model->targets[one].size > model->targets[other].size ? one : other;
}

/* Every lost update shows in a sum or an exclusive or, and every repeated one in a ticket. */
static cell_t *plan_contended_cell(model_t *model, int rank)
{
    random_t *random = &model->random;
    target_t *target = &model->targets[rank];
    cell_t cell = {.role = one_in(random, 3) ? ROLE_TICKETS : ROLE_REDUCED, .op = OP_SUM};
    if (ROLE_REDUCED == cell.role && one_in(random, 4)) {
        cell.element = element_of(MPI_DOUBLE);
    } else {
        cell.element = &elements[random_below(random, WORD_ELEMENTS)];
        cell.op = ROLE_REDUCED == cell.role && one_in(random, 4) ? OP_BXOR : OP_SUM;
    }
    const int room = target->size / cell.element->extent;
    cell.slots = room < MOST_SLOTS ? room : MOST_SLOTS;
    store_values(model, rank, &cell);
    target->cell_count = 1;
    target->cells[0] = cell;
    return &target->cells[0];
}

void plan_runs(model_t *model)
{
    random_t *random = &model->random;
    phase_begin(model, model->no_locks || one_in(random, 4) ? EPOCH_FENCE : EPOCH_LOCK_ALL,
                MOST_ACTIONS);
    const int rank = choose_target(model);
    cell_t *cell = plan_contended_cell(model, rank);
    int left = cell->slots > 0 ? MOST_ACTIONS : 0;
    bool bulk = one_in(random, 2);
    for (int runs = 3 + random_below(random, MOST_RUNS - 2); runs > 0; runs--, bulk = !bulk) {
        const int length = bulk ? random_size(random, LONGEST_BULK_RUN)
                                : (SHORTEST_WAIT + model->size)
                                      << random_below(random, MOST_DOUBLINGS + 1);
        for (int i = 0; i < length * model->size && left > 0; i++, left--) {
            plan_action(model, rank, cell, bulk ? WIDTH_BULK : WIDTH_ONE);
        }
    }
}
