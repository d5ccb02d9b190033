/* ranks: 1 */
/* setups: node sim-minimal */
/* Random legal programs in a job of one rank. See model.h. */
#include "model.h"

int main(void)
{
    return model_main(2);
}
