/* The model-based test's actions as MPI calls, and the check of their buffers at completion. */
#ifndef MODEL_ISSUE_H
#define MODEL_ISSUE_H

#include "model/state.h"

/* For an action that is locally complete. Its buffers are then overwritten, as a program may. */
void action_check(model_t *model, action_t *action);

/* Issues an action, with the flushes that it needs and the completion that it has chosen. */
void action_run(model_t *model, action_t *action);

/* Any call with a count of zero. The epoch must be open to the target. */
void empty_transfer(const model_t *model, int target, random_t *random);

/* Checks this rank's actions once their epoch has completed them. */
void actions_finish(model_t *model);

#endif
