/* The model-based test's churn: while a dynamic window is accessed, its owners attach and detach
 * regions that nobody accesses. That must neither disturb the accesses nor keep them from ending.
 */
#ifndef MODEL_CHURN_H
#define MODEL_CHURN_H

#include "model/state.h"

/* If this phase has churn, attaches or detaches some of this thread's spare regions. */
void churn(model_t *model, int thread, random_t *random);

/* A barrier, in which churn goes on until all ranks have come. */
void churn_until_all_arrive(model_t *model, random_t *random);

/* Detaches every spare region. */
void churn_end(model_t *model);

#endif
