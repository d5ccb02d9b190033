/* ranks: 4 */
/* setups: ofi-shm sim-* */
/* Bulk and one-element accumulates contend for the same words, in long runs. See model/runs.h. */
#include "model.h"

int main(void)
{
    return model_runs_main(1);
}
