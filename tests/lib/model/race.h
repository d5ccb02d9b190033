/* Puts one race into the model-based test's legal program. A random action is its victim.
 *
 *   MODEL_RACE   the kind of race; the job ends with the round that has it, and checks no results
 */
#ifndef MODEL_RACE_H
#define MODEL_RACE_H

#include "model/state.h"

void race_init(model_t *model);

/* Every rank shows it every action that it plans, and then ends the plan. */
void race_consider(model_t *model, const action_t *action, int origin);
void race_plan(model_t *model);

/* What another rank does as its epoch begins, and the victim's origin right after the victim. */
void race_abet(const model_t *model);
void race_follow(const model_t *model, action_t *action);

#endif
