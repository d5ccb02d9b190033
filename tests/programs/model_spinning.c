/* ranks: 2 */
/* setups: node message tcp ofi-shm sim-uct sim-ugni */
/* mca: mpi_yield_when_idle=0 */
/* alone */
/* Random legal programs on ranks that have a core each. Their waits poll one mailbox or NIC, where
 * those of all other tests yield. See model.h. */
#include "model.h"

int main(void)
{
    return model_main(1);
}
