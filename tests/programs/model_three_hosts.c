/* ranks: 7 */
/* nodes: 3 */
/* setups: tcp sim-hosts */
/* Random legal programs on hosts with unequal numbers of ranks. See model.h. */
#include "model.h"

int main(void)
{
    return model_main(1);
}
