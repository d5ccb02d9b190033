/* ranks: 4 */
/* setups: message tcp */
/* mca: osc_rdma_async_progress=1 */
/* Random legal programs that ask for no threads, beside the progress thread. See model.h. */
#include "model.h"

int main(void)
{
    return model_main(1);
}
