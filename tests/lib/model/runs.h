/* The model-based test's phases of contention between bulk and one-element accumulates. All ranks
 * update the same words, in runs of each kind that are long enough for a window to switch between
 * its lock-free and locked modes, and back. The ranks drift apart, so at each switch the kinds
 * meet.
 */
#ifndef MODEL_RUNS_H
#define MODEL_RUNS_H

#include "model/state.h"

/* In place of plan_phase(). */
void plan_runs(model_t *model);

#endif
