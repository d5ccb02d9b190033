/* The model-based test's epochs. Each runs a phase's actions and checks the outcome, with no more
 * synchronisation than MPI demands, so that an early or a late operation shows. */
#ifndef MODEL_EPOCH_H
#define MODEL_EPOCH_H

#include "model/state.h"

void run_phase(model_t *model);

#endif
