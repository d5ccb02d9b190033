/* The model-based test's generator and oracle. Every rank plans the actions of all ranks and
 * applies them to its image of all windows. It keeps its own, with the results that they must give.
 */
#ifndef MODEL_PLAN_H
#define MODEL_PLAN_H

#include "model/state.h"

bool has_result(const action_t *action);

void plan_phase(model_t *model);

#endif
