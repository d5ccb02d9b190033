/* ranks: 4 */
/* long */
/* mca: osc_rdma_check=2 */
/* The race checker finds nothing in legal programs, and leaves their results alone. */
#include "model.h"

int main(void)
{
    return model_main(1);
}
