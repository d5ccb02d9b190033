/* The model-based test's generator and oracle. Every rank plans the actions of all ranks and
 * applies them to its image of all windows. It keeps its own, with the results that they must give.
 */
#ifndef MODEL_PLAN_H
#define MODEL_PLAN_H

#include "model/state.h"

bool has_result(const action_t *action);

void plan_phase(model_t *model);

/* The steps of plan_phase(), for planners of other phases. */

/* Starts a phase that has no cells yet. */
void phase_begin(model_t *model, int epoch, int most_actions);

/* The owner stores fresh values, since arithmetic on arbitrary bytes is not exact. */
void store_values(model_t *model, int rank, const cell_t *cell);

/* One of the cell's first elements; or more of them than network atomics would serve. */
enum { WIDTH_ANY, WIDTH_ONE, WIDTH_BULK };

/* Plans one action of some rank on this cell of `rank`, if the cell's role allows one. */
void plan_action(model_t *model, int rank, cell_t *cell, int width);

#endif
