/* ranks: 3 */
/* setups: sim-uct sim-ugni */
/* As model_mixed_accumulates, with threads. */
#include "model.h"

int main(void)
{
    return model_runs_main(2);
}
