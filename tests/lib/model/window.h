/* The model-based test's windows: making one at random, attaching, checking its memory. */
#ifndef MODEL_WINDOW_H
#define MODEL_WINDOW_H

#include "model/state.h"

void window_make(model_t *model);

/* Frees the window, and at once makes another with the same contents on the same communicator. It
 * is likely to get the old one's id, and so anything that is still on its way to that one. */
void window_remake(model_t *model);

/* Some ranks attach their memory anew, so that what origins remember of it is stale. */
void window_reattach(model_t *model);

/* Whether these bytes are in the window; with `whole`, in one region of it. */
bool is_exposed(const target_t *target, int start, int length, bool whole);

/* Every byte of this rank's memory, and of the guards around it. */
void window_check(model_t *model);

void window_free(model_t *model);

#endif
