/* ranks: 64 */
/* nodes: 8 */
/* setups: node tcp sim-hosts */
/* limit: 600 */
/* slow */
/* alone */
/* Random legal programs on 64 ranks. See model.h. */
#include "model.h"

int main(void)
{
    return model_main(1);
}
